import type { PreflightItem } from '#api/preflight/preflight.schema';
import type { Cell } from '#domain/csv';
import { formatDuration, SECOND } from '#domain/time';
import { UserError } from '#platform/errors';
import { describeSteps } from '../terminal/anomalies.js';
import { groupBy, type Group } from '../terminal/group.js';
import { printCsv, printJson, printLines, rowsOf, spaced } from '../terminal/output.js';
import { harmless, paragraph, screenOf, type Screen } from '../terminal/text.js';
import { Session } from './session.js';
import { isStated } from './standing.js';
import { claimPath, describeTarget, targetOf, type ChangeOptions } from './target.js';

export async function preflight(given: string | undefined, options: ChangeOptions): Promise<void> {
  if (!isStated(options)) throw new UserError('Say what is to change: give --size, --attributes-class or both.');
  const session = await Session.open(options);
  const target = targetOf(given, options, session);
  const { name, namespace = '' } = target;
  const cluster = session.oneCluster();
  const wish = { size: options.size, volumeAttributesClass: options.attributesClass };
  const items = name
    ? [await session.client.get<PreflightItem>(`${claimPath({ cluster, namespace, name })}/preflight`, wish)]
    : await session.client.list<PreflightItem>('v1/preflight', { ...target, cluster, ...wish });
  if (items.length === 0) throw new UserError(`There is no ${describeTarget(target)} of cluster ${cluster}.`);
  session.warnIfUnheard(cluster);

  const ok = items.every((item) => item.ok);
  process.exitCode = ok ? 0 : 1;
  if (options.output === 'json') return printJson({ ok, items });
  if (options.output === 'csv') return printCsv(rowsOf(CSV_COLUMNS, items));
  const screen = screenOf();
  return printLines(spaced(groupAlike(items).flatMap((group) => describeGroup(group, screen))));
}

/** The replicas of a set mostly share one answer. Those with obstacles come first. */
export function groupAlike(items: PreflightItem[]): Group<PreflightItem>[] {
  const answer = ({ claim, obstacles, expectations }: PreflightItem): string =>
    JSON.stringify([obstacles, expectations.map(({ code }) => code)]).replaceAll(
      claim.slice(claim.indexOf('/') + 1),
      '',
    );
  return [...groupBy(items, answer).values()].sort(([a], [b]) => Number(a.ok) - Number(b.ok));
}

function describeGroup(group: Group<PreflightItem>, screen: Screen): string[][] {
  const [{ claim, ok, verdict, obstacles, expectations, precedents, notChecked }, ...others] = group;
  const { bold, green, red } = screen.colors;
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [bold(title), ...lines] : []);
  const point = (text: string): string[] => paragraph(text, '  - ', screen);
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  const answer = ok
    ? green('no known obstacle')
    : red(verdict === 'rejected' ? 'the API server will refuse it' : 'it will be accepted, and then be held up');
  return [
    [
      bold(`${harmless(claim)}: ${answer}`),
      ...(others.length > 0 ? paragraph(others.map((other) => other.claim).join(', '), 'Likewise: ', screen) : []),
    ],
    section(
      'Obstacles',
      obstacles.flatMap(({ message, upstream, remedy }) => [
        ...point(upstream ? `${message} See ${upstream.url}` : message),
        ...indented(describeSteps(remedy, screen)),
      ]),
    ),
    section(
      'What to expect',
      expectations.flatMap(({ message, steps }) => [...point(message), ...indented(describeSteps(steps, screen))]),
    ),
    section('Before, in this class', precedents.map(describePrecedent).flatMap(point)),
    section('Not checked', notChecked.flatMap(point)),
    section('To go ahead', ok ? group.map(({ command }) => `  ${green(harmless(command))}`) : []),
  ];
}

function describePrecedent(precedent: PreflightItem['precedents'][number]): string {
  const { kind, succeeded, infeasible, medianSeconds, longestSeconds } = precedent;
  const took =
    medianSeconds === null || longestSeconds === null
      ? ''
      : `, typically in ${formatDuration(medianSeconds * SECOND)} and at most in ${formatDuration(longestSeconds * SECOND)}`;
  return `${kind}: ${succeeded} reported complete${took}; ${infeasible} refused`;
}

const messages = (points: { message: string }[]): string => points.map(({ message }) => message).join('\n');

const CSV_COLUMNS: Record<string, (item: PreflightItem) => Cell> = {
  cluster: (item) => item.cluster,
  claim: (item) => item.claim,
  verdict: (item) => item.verdict,
  obstacles: (item) => messages(item.obstacles),
  expectations: (item) => messages(item.expectations),
  not_checked: (item) => item.notChecked.join('\n'),
  command: (item) => item.command,
};
