import type { ClaimItem } from '#api/claims/claim.schema';
import type { OperationItem } from '#api/operations/operation.schema';
import type { Timeline } from '#api/timeline/timeline.schema';
import type { Anomaly } from '#domain/anomalies/anomaly';
import type { Cell } from '#domain/csv';
import { formatDuration, iso, SECOND } from '#domain/time';
import { describeAnomalies, worstFirst } from '../terminal/anomalies.js';
import { changeOf, lasts, progressOf, STEP_WORDS } from '../terminal/operations.js';
import { printCsv, printJson, printLines, remark, spaced } from '../terminal/output.js';
import { table, type TableCell } from '../terminal/table.js';
import { between, harmless, moment, paintSeverity, paragraph, screenOf, type Screen } from '../terminal/text.js';
import { actorOf } from './actor.js';
import { Session, type PeriodOptions, type RemoteOptions } from './session.js';
import { claimPath, findClaim } from './target.js';

export type TimelineOptions = RemoteOptions & PeriodOptions;

/** What is drawn, or written as CSV, for one moment. */
type Dated<Content> = [at: string, content: Content];

const inOrder = <Content>(items: Dated<Content>[]): Dated<Content>[] =>
  items.sort(([a], [b]) => Date.parse(a) - Date.parse(b));

export async function timeline(name: string, options: TimelineOptions): Promise<void> {
  const session = await Session.open(options);
  const claim = await findClaim(name, options.namespace, session);
  const { since, until, output } = options;
  const story = await session.client.get<Timeline>(`${claimPath(claim)}/timeline`, { since, until });
  session.warnIfUnheard(claim.cluster);
  if (story.completeSince) remark(`Too much happened to show it all. For the rest, add --until ${story.completeSince}`);
  // A recording's unfinished steps end with the recording.
  const isRecording = session.clusters.some(({ name, source }) => name === claim.cluster && source === 'import');
  const now = (isRecording && story.watermark) || iso(Date.now());
  if (output === 'json') return printJson(story);
  if (output === 'csv') return printCsv(csvRows(story, now));
  return printLines(drawTimeline(claim, story, now, screenOf()));
}

function drawTimeline(claim: ClaimItem, story: Timeline, now: string, screen: Screen): string[] {
  const state = [
    claim.deletedAt ? `deleted ${moment(claim.deletedAt)}` : claim.phase,
    claim.capacity,
    claim.storageClass && `class ${claim.storageClass}`,
    claim.driver,
    claim.diskId,
  ];
  const blocks = inOrder([
    ...story.entries.map((entry) => drawEntry(entry, screen)),
    ...story.operations.map((operation) => drawOperation(operation, now, screen)),
    ...story.anomalies.flatMap((anomaly) => drawAnomaly(anomaly, screen)),
  ]);
  const open = worstFirst(story.anomalies.filter(({ state }) => state === 'open'));
  return spaced([
    [
      screen.colors.bold(harmless(`${claim.namespace}/${claim.name} in cluster ${claim.cluster}`)),
      harmless(state.filter(Boolean).join(', ')),
    ],
    blocks.flatMap(([, lines]) => lines),
    ...describeAnomalies(open, now, screen, true),
  ]);
}

const stamp = (time: string): string => `${moment(time)}  `;
const INDENT = ' '.repeat(stamp(iso(0)).length + 2);

function drawEntry(entry: Timeline['entries'][number], screen: Screen): Dated<string[]> {
  const { at, summary, warning, count, actor, type, reason } = entry;
  const text = [
    type === 'event' && `Event ${reason}:`,
    summary,
    count > 1 && `(${count} times)`,
    actor && `[${actorOf(actor)}]`,
  ];
  const paint = warning ? screen.colors.yellow : type === 'event' ? screen.colors.dim : String;
  return [at, paragraph(text.filter(Boolean).join(' '), stamp(at), screen).map((line) => paint(line))];
}

function drawAnomaly({ rule, severity, openedAt, resolvedAt }: Anomaly, screen: Screen): Dated<string[]>[] {
  const line = (at: string, text: string): Dated<string[]> => [at, [stamp(at) + text]];
  return [
    line(openedAt, paintSeverity(severity, screen)(harmless(`Anomaly ${rule} opened (${severity})`))),
    ...(resolvedAt ? [line(resolvedAt, screen.colors.green(harmless(`Anomaly ${rule} resolved`)))] : []),
  ];
}

const ENDINGS: string[] = ['done', 'superseded', 'cancelled'];

/** Each step with its length in milliseconds, if it is one that lasts. */
function timed(
  { steps, endedAt }: OperationItem,
  now: string,
): { step: OperationItem['steps'][number]; length?: number }[] {
  return steps.map((step, index) => {
    if (!lasts(step) || ENDINGS.includes(step.type)) return { step };
    const end = steps.slice(index + 1).find(lasts)?.at ?? endedAt ?? now;
    return { step, length: Math.max(0, Date.parse(end) - Date.parse(step.at)) };
  });
}

const BAR_WIDTH = 30;

function drawOperation(operation: OperationItem, now: string, screen: Screen): Dated<string[]> {
  const { colors } = screen;
  const { startedAt, endedAt, startInferred, actor, steps } = operation;
  const start = Date.parse(startedAt);
  // A refused operation may have steps after its end.
  const total = Math.max(1, ...[endedAt ?? now, steps.at(-1)?.at ?? startedAt].map((end) => Date.parse(end) - start));
  const cells = (time: number): number => Math.round((Math.max(time, 0) / total) * (BAR_WIDTH - 1));
  const lanes = { user: colors.blue, controller: colors.magenta, node: colors.cyan };
  const rows = timed(operation, now).map(({ step, length }): TableCell[] => {
    const offset = Date.parse(step.at) - start;
    const bar = '█'.repeat(Math.max(1, cells(offset + (length ?? 0)) - cells(offset)));
    const repeats = (step.count ?? 1) > 1 ? `${step.count} times` : '';
    const [amount, mark] = length === undefined ? [repeats, lasts(step) ? '|' : 'x'] : [formatDuration(length), bar];
    const paint = lasts(step) ? lanes[step.lane] : colors.red;
    return [STEP_WORDS[step.type], step.lane, amount, { text: ' '.repeat(cells(offset)) + mark, paint }];
  });
  const took = `${startInferred ? 'at least ' : ''}${between(startedAt, endedAt ?? now)}`;
  const title = `${changeOf(operation)}: ${endedAt ? `${progressOf(operation)} after` : 'under way for'} ${took}`;
  const errors = new Set(steps.filter((step) => !lasts(step)).map(({ message }) => message));
  const lines = [
    stamp(startedAt) + colors.bold(harmless(title)) + (actor ? harmless(` [${actorOf(actor)}]`) : ''),
    ...table(rows, INDENT),
    ...[...errors].flatMap((message) => paragraph(message, `${INDENT}x `, screen).map(colors.red)),
  ];
  return [startedAt, lines];
}

function csvRows({ operations, entries, anomalies }: Timeline, now: string): Cell[][] {
  const rows = inOrder([
    ...entries.map(({ at, type, reason, count, actor, summary }): Dated<Cell[]> => [
      at,
      [type, reason, null, null, count, actor?.name, summary],
    ]),
    ...operations.flatMap((operation) =>
      timed(operation, now).map(({ step: { at, type, count, actor, message }, length }): Dated<Cell[]> => [
        at,
        ['step', type, changeOf(operation), length && length / SECOND, count, actor?.name, message],
      ]),
    ),
    ...anomalies.map(({ openedAt, resolvedAt, rule, summary }): Dated<Cell[]> => {
      const seconds = (Date.parse(resolvedAt ?? now) - Date.parse(openedAt)) / SECOND;
      return [openedAt, ['anomaly', rule, null, seconds, null, null, summary]];
    }),
  ]);
  return [
    ['at', 'type', 'what', 'operation', 'seconds', 'count', 'actor', 'message'],
    ...rows.map((row) => row.flat()),
  ];
}
