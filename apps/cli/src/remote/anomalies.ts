import type { Anomaly } from '#domain/anomalies/anomaly';
import { iso } from '#domain/time';
import { ANOMALY_COLUMNS, describeAnomalies, titleOf, worstFirst } from '../terminal/anomalies.js';
import { printCsv, printJson, printLines, remark, rowsOf, spaced } from '../terminal/output.js';
import { table, type TableCell } from '../terminal/table.js';
import { between, paintSeverity, screenOf } from '../terminal/text.js';
import { Session, type ListOptions } from './session.js';

export interface AnomaliesOptions extends ListOptions {
  state: 'open' | 'resolved' | 'all';
  rule?: string;
  severity?: string;
  details?: boolean;
  all?: boolean;
}

export async function anomalies(options: AnomaliesOptions): Promise<void> {
  const session = await Session.open(options);
  const { rule, severity, output, all = false } = options;
  const state = options.state === 'all' ? undefined : options.state;
  const query = { ...session.filters(options), state, rule, severity };
  const items = worstFirst(await session.client.list<Anomaly>('v1/anomalies', query));
  session.warnIfUnheard();
  if (output === 'json') return printJson({ items });
  if (output === 'csv') return printCsv(rowsOf(ANOMALY_COLUMNS, items));
  if (items.length === 0) return remark(`No ${state ? `${state} ` : ''}anomalies found in ${session.place}.`);

  const now = iso(Date.now());
  const screen = screenOf();
  if (options.details || all) return printLines(spaced(describeAnomalies(items, now, screen, all)));
  const columns: Record<string, (anomaly: Anomaly) => TableCell> = {
    SEVERITY: (anomaly) => ({ text: anomaly.severity, paint: paintSeverity(anomaly.severity, screen) }),
    RULE: (anomaly) => anomaly.rule,
    ...(session.spansClusters && { CLUSTER: (anomaly) => anomaly.cluster }),
    SUBJECT: titleOf,
    ...(state !== 'open' && { STATE: (anomaly) => anomaly.state }),
    FOR: ({ since, openedAt, resolvedAt }) => between(since ?? openedAt, resolvedAt ?? now),
  };
  await printLines(table(rowsOf(columns, items)));
  if (process.stdout.isTTY) remark('Add --details for the evidence and what to do.');
}
