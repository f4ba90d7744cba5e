import type { EntityManager } from 'typeorm';
import type { StoredEntry } from './chain.js';
import { milliseconds, timestamp } from './sql.js';

/** The end of a cluster's log. */
export interface Head {
  seq: number;
  hash: string;
  /** The last entry's time. */
  at: number | null;
  watermark: number | null;
}

/** Reads the head and keeps every other writer out until the transaction ends, so entries become visible in order. */
export async function lockHead(manager: EntityManager, cluster: string): Promise<Head> {
  const [head] = await manager.query<Head[]>(
    `SELECT head_seq::float8 AS seq, head_hash AS hash, ${milliseconds('head_at')} AS at,
            ${milliseconds('watermark')} AS watermark
     FROM clusters WHERE name = $1 FOR NO KEY UPDATE`,
    [cluster],
  );
  if (!head) throw new Error(`There is no cluster ${cluster}`);
  return head;
}

export async function moveHead(manager: EntityManager, cluster: string, head: Head): Promise<void> {
  await manager.query(
    `UPDATE clusters SET head_seq = $2, head_hash = $3, head_at = ${timestamp('$4')}, watermark = ${timestamp('$5')}
     WHERE name = $1`,
    [cluster, head.seq, head.hash, head.at, head.watermark],
  );
}

const COLUMNS = [
  'seq',
  'observedAt',
  'watermark',
  'type',
  'origin',
  'kind',
  'namespace',
  'name',
  'uid',
  'resourceVersion',
  'hash',
] as const;

// The objects travel as one parameter, joined by the line feed that none holds: escaping them as an array is 6x slower.
const INSERT = `
  INSERT INTO event_log
    (cluster, seq, observed_at, watermark, type, origin, kind, namespace, name, uid, resource_version, hash, object)
  SELECT $1, seq, ${timestamp('observed_at')}, ${timestamp('watermark')}, type, origin, kind, namespace, name, uid,
         resource_version, decode(hash, 'hex'), object::json
  FROM (
    SELECT unnest($2::bigint[]), unnest($3::float8[]), unnest($4::float8[]), unnest($5::text[]), unnest($6::text[]),
           unnest($7::text[]), unnest($8::text[]), unnest($9::text[]), unnest($10::text[]), unnest($11::text[]),
           unnest($12::text[]), unnest(string_to_array($13, chr(10)))
  ) AS given (seq, observed_at, watermark, type, origin, kind, namespace, name, uid, resource_version, hash, object)`;

export async function insertEntries(manager: EntityManager, cluster: string, entries: StoredEntry[]): Promise<void> {
  if (entries.length === 0) return;
  await manager.query(INSERT, [
    cluster,
    ...COLUMNS.map((column) => entries.map((entry) => entry[column])),
    entries.map((entry) => entry.text).join('\n'),
  ]);
}
