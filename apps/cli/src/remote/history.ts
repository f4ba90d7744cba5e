import type { VersionItem } from '#api/history/version.schema';
import type { Cell } from '#domain/csv';
import { changesBetween, type Change } from '#domain/history/changes';
import { printCsv, printJson, printLines, remark, spaced } from '../terminal/output.js';
import { harmless, moment, screenOf, type Screen } from '../terminal/text.js';
import { actorOf } from './actor.js';
import { Session, type PeriodOptions, type RemoteOptions } from './session.js';
import { claimPath, findClaim } from './target.js';

export interface HistoryOptions extends RemoteOptions, PeriodOptions {
  actor?: string;
}

export async function history(name: string, options: HistoryOptions): Promise<void> {
  const session = await Session.open(options);
  const claim = await findClaim(name, options.namespace, session);
  const { since, until, actor, output } = options;
  const items = await session.client.list<VersionItem>(`${claimPath(claim)}/history`, { since, until, actor });
  session.warnIfUnheard(claim.cluster);
  if (output === 'json') return printJson({ items });
  if (output === 'csv') return printCsv([CSV_HEADER, ...items.flatMap(csvRows)]);
  if (items.length === 0) return remark('No version of the claim matches.');
  const screen = screenOf();
  return printLines(spaced(items.map((version) => describeVersion(version, screen))));
}

const spelled = (value: unknown): string => (typeof value === 'string' && value !== '' ? value : JSON.stringify(value));

function happening({ type, origin }: VersionItem): string {
  if (type === 'DELETED') return origin === 'inferred' ? 'found to be gone' : 'deleted';
  return type === 'ADDED' ? 'first seen' : 'changed';
}

/** The first version has nothing to differ from, so all of its spec and status count as added. */
const changesOf = ({ type, changes, object }: VersionItem): Change[] =>
  type === 'ADDED' && changes.length === 0 ? changesBetween({}, { spec: object.spec, status: object.status }) : changes;

function describeVersion(version: VersionItem, { colors }: Screen): string[] {
  const title = `${moment(version.observedAt)}  ${happening(version)}${version.actor ? ` [${actorOf(version.actor)}]` : ''}`;
  const place = `  entry ${version.seq}, resourceVersion ${version.resourceVersion || 'none'}`;
  const lines = changesOf(version).flatMap(({ path, op, from, to }) => [
    ...(op === 'add' ? [] : [colors.red(harmless(`- ${path}: ${spelled(from)}`))]),
    ...(op === 'remove' ? [] : [colors.green(harmless(`+ ${path}: ${spelled(to)}`))]),
  ]);
  return [colors.bold(harmless(title)) + colors.dim(harmless(place)), ...lines];
}

const CSV_HEADER = ['seq', 'observed_at', 'type', 'uid', 'actor', 'field', 'from', 'to'];

function csvRows(version: VersionItem): Cell[][] {
  const { seq, observedAt, type, uid, actor } = version;
  const cell = (value: unknown): Cell => (value === null ? null : spelled(value));
  const changes = changesOf(version).map(({ path, from, to }) => [path, cell(from), cell(to)]);
  return (changes.length > 0 ? changes : [[null, null, null]]).map((change) => [
    seq,
    observedAt,
    type,
    uid,
    actor?.name,
    ...change,
  ]);
}
