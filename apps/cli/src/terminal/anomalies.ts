import { SEVERITIES, type Anomaly, type RemedyStep } from '#domain/anomalies/anomaly';
import type { Cell } from '#domain/csv';
import { CLAIM, VOLUME, type ObjectRef } from '#domain/kubernetes/objects';
import { groupBy, type Group } from './group.js';
import { shortTable } from './table.js';
import { between, harmless, moment, paintSeverity, paragraph, type Screen } from './text.js';

const SUBJECT_WORDS: Record<string, string> = { [CLAIM]: 'claim', [VOLUME]: 'volume', Pod: 'pod' };

export const subjectOf = ({ kind, namespace, name }: ObjectRef): string =>
  `${SUBJECT_WORDS[kind] ?? kind} ${namespace === null ? '' : `${namespace}/`}${name}`;

/** A volume's own name tells nobody whose it is. */
export const titleOf = ({ subject, claims: [claim] }: Anomaly): string =>
  subjectOf(subject) + (subject.kind === VOLUME && claim ? ` of ${claim}` : '');

const ageOf = ({ since, resolvedAt }: Anomaly, now: string): string =>
  since === null ? 'for an unknown time' : `for ${between(since, resolvedAt ?? now)}`;

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

export const worstFirst = (anomalies: Anomaly[]): Anomaly[] =>
  anomalies.toSorted(
    (a, b) =>
      SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) ||
      compare(a.since ?? a.openedAt, b.since ?? b.openedAt) ||
      compare(subjectOf(a.subject), subjectOf(b.subject)) ||
      compare(a.rule, b.rule),
  );

/** Fewer than this many are each shown in full. */
const SMALLEST_GROUP = 3;

/** Keeps the order. Driver messages are alike if they differ only in words with digits, such as ids and sizes. */
function groupAlike(anomalies: Anomaly[]): Group<Anomaly>[] {
  const groups = groupBy(anomalies, ({ cluster, rule, severity, state, driver, driverMessage }) => {
    const words = driverMessage?.split(/\s/).filter((word) => !/\d/.test(word));
    return JSON.stringify([cluster, rule, severity, state, driver, words]);
  });
  return [...groups.values()].flatMap((group) => (group.length < SMALLEST_GROUP ? singly(group) : [group]));
}

const singly = (anomalies: Anomaly[]): Group<Anomaly>[] => anomalies.map((anomaly) => [anomaly]);

/** A section for each anomaly or, unless `all` are wanted, for each cause. */
export const describeAnomalies = (anomalies: Anomaly[], now: string, screen: Screen, all: boolean): string[][] =>
  (all ? singly(anomalies) : groupAlike(anomalies)).map((group) => describeGroup(group, now, screen));

function describeGroup(group: Group<Anomaly>, now: string, screen: Screen): string[] {
  const [first] = group;
  const { bold, dim } = screen.colors;
  const title = `${bold(paintSeverity(first.severity, screen)(first.severity.toUpperCase()))}  ${bold(harmless(first.rule))}`;
  const since = first.since === null ? '' : ` (since ${moment(first.since)})`;
  const subject = `  ${bold(harmless(titleOf(first)))}, ${first.state === 'resolved' ? 'resolved, had held ' : ''}${ageOf(first, now)}${dim(harmless(since))}`;
  if (group.length === 1) return [title, subject, ...details(first, screen)];
  const members = group.map((anomaly) => [titleOf(anomaly), ageOf(anomaly, now)]);
  return [
    `${title}  ${group.length.toLocaleString('en')} alike`,
    ...shortTable(members, '  ', screen),
    '',
    dim('  The first in full; --all gives the evidence and commands for each.'),
    subject,
    ...details(first, screen),
  ];
}

function details(anomaly: Anomaly, screen: Screen): string[] {
  const { summary, evidence, driverMessage, upstream, remedy, rule } = anomaly;
  const labelled = (label: string, texts: string[]): string[] =>
    texts.flatMap((text, index) => paragraph(text, `  ${index === 0 ? label : ''}`.padEnd(13), screen));
  return [
    ...paragraph(summary, '  ', screen),
    '',
    ...labelled(
      'Evidence',
      evidence.map(({ field, value }) => `${field}: ${value}`),
    ),
    ...labelled('Driver', anomaly.driver === null ? [] : [anomaly.driver]),
    ...labelled('Reported', driverMessage === null ? [] : [driverMessage]),
    ...labelled('Upstream', upstream ? [`${upstream.reference}, ${upstream.url}`] : []),
    ...labelled('Fixed in', upstream ? [upstream.fixedIn] : []),
    ...labelled('Runbook', [`voltrail explain ${rule}`]),
    '',
    screen.colors.bold('  What to do, safest first'),
    ...describeSteps(remedy, screen),
  ];
}

export const describeSteps = (steps: RemedyStep[], screen: Screen): string[] =>
  steps.flatMap(({ description, warning, command }, index) => [
    ...paragraph(description, `  ${index + 1}. `, screen),
    ...(warning ? paragraph(warning, '     Warning: ', screen).map(screen.colors.red) : []),
    // Never wrapped, and without a prompt, so that the line can be copied whole.
    ...(command ? [`       ${screen.colors.green(harmless(command))}`] : []),
  ]);

const stepAsText = ({ description, warning, command }: RemedyStep): string =>
  [description, warning && `Warning: ${warning}`, command].filter(Boolean).join('\n');

export const ANOMALY_COLUMNS: Record<string, (anomaly: Anomaly) => Cell> = {
  cluster: (anomaly) => anomaly.cluster,
  severity: (anomaly) => anomaly.severity,
  rule: (anomaly) => anomaly.rule,
  state: (anomaly) => anomaly.state,
  kind: ({ subject }) => subject.kind,
  namespace: ({ subject }) => subject.namespace,
  name: ({ subject }) => subject.name,
  since: (anomaly) => anomaly.since,
  opened_at: (anomaly) => anomaly.openedAt,
  resolved_at: (anomaly) => anomaly.resolvedAt,
  driver: (anomaly) => anomaly.driver,
  summary: (anomaly) => anomaly.summary,
  evidence: ({ evidence }) => evidence.map(({ field, value }) => `${field}: ${value}`).join('\n'),
  driver_message: (anomaly) => anomaly.driverMessage,
  upstream: ({ upstream }) => upstream?.url,
  remedy: ({ remedy }) => remedy.map(stepAsText).join('\n\n'),
  id: (anomaly) => anomaly.id,
};
