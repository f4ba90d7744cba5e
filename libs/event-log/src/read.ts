import type { EntityManager } from 'typeorm';
import type { Coverage, Entry, Interruption, ObjectEntry } from '#domain/log/entry';
import { iso } from '#domain/time';
import { columnText, ENTRY_COLUMNS, IS_CHANGE, REPLACED_AT, timestamp } from './sql.js';

/** The entries after `afterSeq`, in order. Where retention has pruned, their seqs have gaps. */
export function readEntries(
  manager: EntityManager,
  cluster: string,
  afterSeq: number,
  limit: number,
  throughSeq = Number.MAX_SAFE_INTEGER,
): Promise<Entry[]> {
  return manager.query(
    `SELECT ${ENTRY_COLUMNS} FROM event_log e
     WHERE cluster = $1 AND e.seq > $2 AND e.seq <= $4 ORDER BY e.seq LIMIT $3`,
    [cluster, afterSeq, limit, throughSeq],
  );
}

/** In no particular order. Those that were pruned are missing. */
export async function entriesAt(manager: EntityManager, cluster: string, seqs: readonly number[]): Promise<Entry[]> {
  if (seqs.length === 0) return [];
  return manager.query(`SELECT ${ENTRY_COLUMNS} FROM event_log e WHERE cluster = $1 AND e.seq = ANY ($2)`, [
    cluster,
    seqs,
  ]);
}

export interface VersionRange {
  afterSeq?: number;
  beforeSeq?: number;
  /** Inclusive bounds on the time of observation. */
  since?: number;
  until?: number;
  limit?: number;
  newestFirst?: boolean;
}

/**
 * The versions of the objects whose uids are `$2` in cluster `$1`. The fence keeps the planner on the uid index: to
 * satisfy an ORDER BY with a LIMIT it might otherwise walk the cluster's whole log.
 */
const VERSIONS = `(SELECT * FROM event_log WHERE uid = ANY ($2) AND cluster || '' = $1 AND ${IS_CHANGE} OFFSET 0)`;

/** The versions of one object or several, oldest first unless asked otherwise. */
export function readVersions(
  manager: EntityManager,
  cluster: string,
  uid: string | readonly string[],
  { afterSeq = 0, beforeSeq = Number.MAX_SAFE_INTEGER, since, until, limit, newestFirst }: VersionRange = {},
): Promise<ObjectEntry[]> {
  return manager.query(
    `SELECT ${ENTRY_COLUMNS} FROM ${VERSIONS} e
     WHERE e.seq > $3 AND e.seq < $4
       AND observed_at BETWEEN coalesce(${timestamp('$5')}, '-infinity') AND coalesce(${timestamp('$6')}, 'infinity')
     ORDER BY e.seq ${newestFirst ? 'DESC' : 'ASC'} LIMIT $7`,
    [cluster, [uid].flat().map(columnText), afterSeq, beforeSeq, since, until, limit],
  );
}

/** By uid, the last entry of each of these objects since the cluster was last replaced. It may be a deletion. */
export async function latestVersions(
  manager: EntityManager,
  cluster: string,
  uids: readonly string[],
): Promise<Map<string, ObjectEntry>> {
  if (uids.length === 0) return new Map();
  const entries = await manager.query<ObjectEntry[]>(
    `SELECT ${ENTRY_COLUMNS} FROM event_log e
     WHERE cluster = $1
       AND e.seq = ANY (ARRAY(SELECT max(seq) FROM ${VERSIONS} v GROUP BY uid HAVING max(seq) > ${REPLACED_AT}))`,
    [cluster, uids.map(columnText)],
  );
  return new Map(entries.map((entry) => [entry.uid, entry]));
}

/** The seq up to which every entry was observed at or before `time`; 0 if none was. In SQL: `event_log_seq_at`. */
export async function seqAt(manager: EntityManager, cluster: string, time: number): Promise<number> {
  const [found] = await manager.query<{ seq: number }[]>(
    `SELECT event_log_seq_at($1, ${timestamp('$2')})::float8 AS seq`,
    [cluster, time],
  );
  return found?.seq ?? 0;
}

export interface InterruptionFilter {
  kinds?: readonly string[];
  /** Those of this namespace, and those of all namespaces. */
  namespace?: string;
  /** Those that overlap this period. */
  since?: number;
  until?: number;
  limit?: number;
}

/** Newest first. */
export async function readInterruptions(
  manager: EntityManager,
  cluster: string,
  { kinds, namespace, since, until, limit }: InterruptionFilter = {},
): Promise<(Interruption & { seq: number })[]> {
  const rows = await manager.query<{ seq: number; object: Interruption }[]>(
    `SELECT e.seq::float8 AS seq, object FROM event_log e
     WHERE cluster = $1 AND type = 'INTERRUPTION'
       AND ($2::text[] IS NULL OR kind = ANY ($2)) AND ($3::text IS NULL OR namespace IS NULL OR namespace = $3)
       AND CASE WHEN type = 'INTERRUPTION' THEN
         ($4::timestamptz IS NULL OR (object ->> 'to')::timestamptz >= $4) AND
         ($5::timestamptz IS NULL OR (object ->> 'from')::timestamptz <= $5) END
     ORDER BY e.seq DESC LIMIT $6`,
    [
      cluster,
      kinds,
      namespace,
      since === undefined ? null : iso(since),
      until === undefined ? null : iso(until),
      limit,
    ],
  );
  return rows.map(({ seq, object }) => ({ ...object, seq }));
}

/** The latest statement for each kind and namespace, oldest first: of those that apply to an object, the last holds. */
export async function readCoverage(
  manager: EntityManager,
  cluster: string,
): Promise<(Coverage & { seq: number; since: number })[]> {
  const entries = await manager.query<(Entry & { type: 'COVERAGE' })[]>(
    `SELECT DISTINCT ON (kind, namespace) ${ENTRY_COLUMNS} FROM event_log e
     WHERE cluster = $1 AND type = 'COVERAGE' ORDER BY kind, namespace, e.seq DESC`,
    [cluster],
  );
  return entries
    .map(({ object, seq, observedAt }) => ({ ...object, seq, since: observedAt }))
    .sort((a, b) => a.seq - b.seq);
}
