import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { auditedActor, type Actor, type AuditEntry } from '#domain/audit/actor';
import { actorOf, deletionTime, JOIN_WINDOW, type Change } from '#domain/audit/attribute';
import { refusedRequest, type RefusedRequest } from '#domain/audit/refused';
import type { Version } from '#domain/history/version';
import { isReduced } from '#domain/kubernetes/keep';
import type { ObjectRef } from '#domain/kubernetes/objects';
import { isChange, type ObjectEntry } from '#domain/log/entry';
import { iso } from '#domain/time';
import { entriesAt } from './read.js';
import { ENTRY_COLUMNS, IS_CHANGE, milliseconds } from './sql.js';

export interface EntryRef {
  cluster: string;
  seq: number;
  /** The caller knows the tool already, so the entry is worth reading only where an audit event may name a user. */
  onlyIfAudited?: boolean;
  /** The entry with its predecessor, where the caller has read them. That is enough unless there are audit events. */
  version?: Version;
}

type VersionHeader = Pick<ObjectEntry, 'uid' | 'seq' | 'observedAt' | 'resourceVersion'>;
type ObjectName = Omit<ObjectRef, 'uid'>;

/**
 * The actor of each entry, in the same order. Audit events are joined here, at read time, so it does not matter
 * whether they or the change reached the log first. `heads` hides each cluster's entries after a seq.
 */
export async function actorsOf(
  manager: EntityManager,
  refs: readonly EntryRef[],
  heads?: ReadonlyMap<string, number>,
): Promise<(Actor | null)[]> {
  const actors = new Map<string, Map<number, Actor | null>>();
  for (const [cluster, ofCluster] of groupBy(refs, (ref) => ref.cluster)) {
    actors.set(
      cluster,
      await actorsInCluster(
        manager,
        cluster,
        await seqsToRead(manager, cluster, ofCluster),
        heads?.get(cluster) ?? Infinity,
      ),
    );
  }
  return refs.map(({ cluster, seq, version }) => {
    const joined = actors.get(cluster)?.get(seq);
    if (joined !== undefined || !version || isReduced(version.entry.kind)) return joined ?? null;
    return actorOf({ version: version.entry, previous: version.previous }, [], []);
  });
}

const maySkip = ({ onlyIfAudited, version }: EntryRef): boolean => onlyIfAudited === true || version !== undefined;

async function seqsToRead(manager: EntityManager, cluster: string, refs: EntryRef[]): Promise<Set<number>> {
  const doubtful = refs.filter(maySkip).map((ref) => ref.seq);
  const audited =
    doubtful.length === 0
      ? []
      : await manager.query<{ seq: number }[]>(
          `SELECT e.seq::float8 AS seq FROM event_log e WHERE cluster = $1 AND e.seq = ANY ($2) AND EXISTS (
       SELECT FROM event_log a
       WHERE a.type = 'AUDIT' AND a.name = e.name AND a.namespace IS NOT DISTINCT FROM e.namespace AND a.cluster || '' = $1 OFFSET 0)`,
          [cluster, doubtful],
        );
  return new Set([...refs.filter((ref) => !maySkip(ref)), ...audited].map((ref) => ref.seq));
}

async function actorsInCluster(
  manager: EntityManager,
  cluster: string,
  seqs: ReadonlySet<number>,
  head: number,
): Promise<Map<number, Actor | null>> {
  const actors = new Map<number, Actor | null>();
  const versions: ObjectEntry[] = [];
  for (const entry of await entriesAt(manager, cluster, [...seqs])) {
    if (entry.type === 'AUDIT') actors.set(entry.seq, auditedActor(entry, null, true));
    else if (isChange(entry) && !isReduced(entry.kind)) versions.push(entry);
  }
  if (versions.length === 0) return actors;
  const audit = groupBy(
    (await auditEntriesFor(manager, cluster, versions)).filter((entry) => entry.seq <= head),
    nameOf,
  );
  for (const changes of await changesAround(manager, cluster, versions, audit)) {
    const history = changes.filter(({ version }) => version.seq <= head);
    for (const change of history) {
      const { version } = change;
      if (seqs.has(version.seq)) actors.set(version.seq, actorOf(change, history, audit.get(nameOf(version)) ?? []));
    }
  }
  return actors;
}

const nameOf = ({ kind, namespace, name }: ObjectName): string => `${kind}/${namespace ?? ''}/${name}`;

/** Those that name one of these versions or its deletion, and those that came near it in time. */
function auditEntriesFor(manager: EntityManager, cluster: string, versions: ObjectEntry[]): Promise<AuditEntry[]> {
  const periods = [...groupBy(versions, (version) => version.name)].map(([name, ofName]) => {
    const times = ofName.flatMap((version) => [version.observedAt, deletionTime(version) ?? version.observedAt]);
    const [first = 0, last = first] = [times.sort((a, b) => a - b)[0], times.at(-1)];
    return { name, since: iso(first - 3 * JOIN_WINDOW), until: iso(last + 3 * JOIN_WINDOW) };
  });
  return manager.query(
    `SELECT ${ENTRY_COLUMNS} FROM event_log e WHERE cluster = $1 AND e.seq = ANY (ARRAY(
       SELECT seq FROM event_log
       WHERE uid = ANY ($2) AND cluster || '' = $1
         AND CASE WHEN type = 'AUDIT' THEN resource_version = ANY ($3) OR object ->> 'verb' LIKE 'delete%' END
       UNION ALL
       SELECT seq FROM json_to_recordset($4) AS period (name text, since text, until text), LATERAL (
         SELECT seq FROM event_log
         WHERE type = 'AUDIT' AND name = period.name AND cluster || '' = $1
           AND (object ->> 'at') COLLATE "C" BETWEEN period.since AND period.until
           AND (uid = '' OR uid = ANY ($2)) OFFSET 0
       ) AS near))`,
    [
      cluster,
      [...new Set(versions.map((version) => version.uid))],
      versions.map((version) => version.resourceVersion),
      JSON.stringify(periods),
    ],
  );
}

/** For each object, the changes of these versions, and the others that compete with them for an audit event. */
async function changesAround(
  manager: EntityManager,
  cluster: string,
  versions: ObjectEntry[],
  audit: ReadonlyMap<string, AuditEntry[]>,
): Promise<Change[][]> {
  const wanted = groupBy(versions, (version) => version.uid);
  const headers = await manager.query<VersionHeader[]>(
    `SELECT uid, e.seq::float8 AS seq, ${milliseconds('observed_at')} AS "observedAt", resource_version AS "resourceVersion"
     FROM event_log e WHERE uid = ANY ($2) AND cluster || '' = $1 AND ${IS_CHANGE} ORDER BY e.seq`,
    [cluster, [...wanted.keys()]],
  );
  const pairs = [...groupBy(headers, (header) => header.uid)].map(([uid, all]) => {
    const own = wanted.get(uid) ?? [];
    const resourceVersions = new Set(own.map((version) => version.resourceVersion));
    const joinsByTime = own[0] && audit.get(nameOf(own[0]))?.some((entry) => entry.resourceVersion === '');
    const matters = ({ resourceVersion, observedAt }: VersionHeader): boolean =>
      resourceVersions.has(resourceVersion) ||
      (joinsByTime === true && own.some((version) => Math.abs(version.observedAt - observedAt) <= 2 * JOIN_WINDOW));
    return all.flatMap((header, index) => (matters(header) ? [[header.seq, all[index - 1]?.seq ?? 0] as const] : []));
  });

  const loaded = new Map(versions.map((version) => [version.seq, version]));
  const missing = pairs.flat(2).filter((seq) => seq > 0 && !loaded.has(seq));
  for (const entry of await entriesAt(manager, cluster, missing)) loaded.set(entry.seq, entry as ObjectEntry);
  return pairs.map((ofObject) =>
    ofObject.flatMap(([seq, previousSeq]) => {
      const version = loaded.get(seq);
      return version ? [{ version, previous: loaded.get(previousSeq) }] : [];
    }),
  );
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** A condition on `event_log e` that every entry of this actor meets, and some others: confirm with `isActor`. */
export function mayBeBy(wanted: string): Sql {
  return sql`(
    (e.cluster, e.name, coalesce(e.namespace, '')) IN (
      SELECT cluster, name, coalesce(namespace, '') FROM event_log
      WHERE type = 'AUDIT'
        AND ARRAY[object ->> 'user', object ->> 'impersonatedBy', split_part(object ->> 'userAgent', '/', 1)]
          @> ARRAY[${wanted}::text])
    OR strpos(e.object::text, ${`"manager":${JSON.stringify(wanted)}`}) > 0)`;
}

export interface Period {
  since?: number;
  until?: number;
  /** The latest so many. */
  limit?: number;
}

/** Oldest first. The refusals that controllers meet in writing a status are left out. */
export async function refusedRequests(
  manager: EntityManager,
  cluster: string,
  { kind, namespace, name }: ObjectName,
  { since, until, limit }: Period = {},
): Promise<RefusedRequest[]> {
  const entries = await manager.query<AuditEntry[]>(
    `SELECT ${ENTRY_COLUMNS} FROM (
       SELECT * FROM event_log
       WHERE type = 'AUDIT' AND name = $4 AND namespace IS NOT DISTINCT FROM $3 AND kind = $2 AND cluster || '' = $1 OFFSET 0
     ) e
     WHERE (object ->> 'code')::integer >= 400 AND object ->> 'subresource' IS NULL
       AND (object ->> 'at') COLLATE "C" BETWEEN $5 AND $6
     ORDER BY (object ->> 'at') COLLATE "C" DESC, e.seq DESC LIMIT $7`,
    [cluster, kind, namespace, name, iso(since ?? 0), until === undefined ? '~' : iso(until), limit],
  );
  return entries.reverse().map(refusedRequest);
}
