import { SEVERITIES, type Anomaly } from '#domain/anomalies/anomaly';
import { CLAIM, VOLUME } from '#domain/kubernetes/objects';
import type { Operation } from '#domain/operations/operation';
import { describeAnomalies, titleOf } from '../terminal/anomalies.js';
import { groupBy } from '../terminal/group.js';
import { changeOf, progressOf } from '../terminal/operations.js';
import { spaced } from '../terminal/output.js';
import { shortTable, table } from '../terminal/table.js';
import { between, counted, moment, paintSeverity, paragraph, type Screen } from '../terminal/text.js';
import { blindSpots, fullerCommand, type Survey } from './survey.js';

export interface Result {
  now: string;
  operations: Operation[];
  /** Worst first. */
  anomalies: Anomaly[];
  seen: Survey;
}

/** The verdict comes last, where the eye lands when the output has scrolled. */
export function describeResult(result: Result, all: boolean, screen: Screen): string[] {
  const findings = describeAnomalies(result.anomalies, result.now, screen, all);
  return spaced([
    ...findings,
    describeOperations(result, screen),
    describeBlindSpots(result.seen, screen),
    [verdict(result, screen), ...(findings.length > 1 ? index(result.anomalies, screen) : [])],
  ]);
}

function describeOperations({ operations, now }: Result, screen: Screen): string[] {
  if (operations.length === 0) return [];
  const unfinishedFirst = operations.toSorted(
    (a, b) => Number(a.outcome === 'succeeded') - Number(b.outcome === 'succeeded'),
  );
  const rows = unfinishedFirst.map((operation) => {
    const { claim, startedAt, endedAt, startInferred } = operation;
    const undated = startInferred && startedAt === now;
    const time = undated ? 'unknown' : `${between(startedAt, endedAt ?? now)}${startInferred ? ' or more' : ''}`;
    return [claim, changeOf(operation), progressOf(operation), time];
  });
  return [screen.colors.bold('Operations'), ...shortTable(rows, '  ', screen, ['CLAIM', 'CHANGE', 'STATE', 'TIME'])];
}

function describeBlindSpots(seen: Survey, screen: Screen): string[] {
  const spots = blindSpots(seen);
  if (spots.length === 0) return [];
  const command = fullerCommand(seen);
  return [
    screen.colors.bold('Not seen'),
    ...spots.flatMap((spot) => paragraph(spot, '  - ', screen)),
    ...(command ? ['  For the whole picture:', `    ${screen.colors.green(command)}`] : []),
  ];
}

function verdict({ anomalies, now, seen }: Result, screen: Screen): string {
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const count = anomalies.filter((anomaly) => anomaly.severity === severity).length;
    const words = counted(count, severity, severity === 'warning' ? 'warnings' : severity);
    return count === 0 ? [] : [paintSeverity(severity, screen)(words)];
  });
  const found = counts.length > 0 ? counts.join(', ') : screen.colors.green('No anomalies');
  const scope = `${counted(seen.objects[CLAIM], 'claim')} and ${counted(seen.objects[VOLUME], 'volume')}`;
  return `${screen.colors.bold(found)} in ${scope}, as of ${moment(now)}`;
}

/** A line for each rule, naming its oldest case. */
function index(anomalies: Anomaly[], screen: Screen): string[] {
  const rules = groupBy(anomalies, ({ severity, rule }) => severity + rule);
  const rows = [...rules.values()].map(([first, ...others]) => [
    { text: first.severity, paint: paintSeverity(first.severity, screen) },
    first.rule,
    titleOf(first) + (others.length > 0 ? ` and ${others.length.toLocaleString('en')} more` : ''),
  ]);
  return table(rows, '  ');
}
