import type { EntityManager } from 'typeorm';
import type { Spared } from '#domain/log/retention';
import { iso } from '#domain/time';

const ROWS_PER_CHUNK = 10_000;

/** How far every fold of the cluster has come, a rebuild included. */
export async function foldedThrough(manager: EntityManager, cluster: string): Promise<number> {
  const [{ seq }] = await manager.query<[{ seq: number }]>(
    `SELECT coalesce(min(checkpoint), 0)::float8 AS seq FROM generations WHERE cluster = $1`,
    [cluster],
  );
  return seq;
}

/**
 * The objects whose history a rebuild needs in order to find again the operations and anomalies that are not over, or
 * that began before the cutoff and ended after it: the claims and volumes, their classes and pods, and their Events.
 */
export async function sparedAt(manager: EntityManager, cluster: string, cutoff: number): Promise<Spared> {
  const [found] = await manager.query<[{ uids: string[]; names: string[]; since: Date | null }]>(
    `WITH running AS (
       SELECT claim_uid, started_at FROM current_operations
       WHERE cluster = $1 AND started_at <= $2 AND (ended_at IS NULL OR ended_at > $2)
     ), open AS (
       SELECT subject_uid, claims, opened_at FROM current_anomalies
       WHERE cluster = $1
         AND (resolved_at IS NULL OR (resolved_at > $2 AND coalesce((body ->> 'since')::timestamptz, opened_at) <= $2))
     ), claim AS (
       SELECT uid, namespace, name, volume_name, storage_class, view ->> 'wantedClass' AS wanted_class FROM current_claims
       WHERE cluster = $1 AND (uid IN (SELECT claim_uid FROM running UNION SELECT subject_uid FROM open)
         OR (gone_at IS NULL AND namespace || '/' || name IN (SELECT jsonb_array_elements_text(claims) FROM open)))
     ), volume AS (
       SELECT uid, name, storage_class, claim_uid FROM current_volumes
       WHERE cluster = $1 AND (uid IN (SELECT subject_uid FROM open) OR name IN (SELECT volume_name FROM claim))
     ), pod AS (
       -- Of the pods that are gone, only the last matters: since then the claim has been unused.
       SELECT uid, namespace, name FROM (
         SELECT p.uid, p.namespace, p.name, p.gone_at,
                row_number() OVER (PARTITION BY claim.uid ORDER BY p.gone_at DESC NULLS LAST) AS recency
         FROM current_pods p CROSS JOIN jsonb_array_elements_text(p.claims) AS used (name)
         JOIN claim ON claim.namespace = p.namespace AND claim.name = used.name
         WHERE p.cluster = $1
       ) AS users WHERE gone_at IS NULL OR gone_at > $2 OR recency = 1
     ), named AS (
       SELECT uid, 'PersistentVolumeClaim/' || namespace || '/' || name AS name FROM claim
       UNION SELECT uid, 'PersistentVolume//' || name FROM volume
       UNION SELECT uid, 'Pod/' || namespace || '/' || name FROM pod
     )
     SELECT ARRAY(
              SELECT uid FROM named
              UNION SELECT subject_uid FROM open
              UNION SELECT claim_uid FROM volume WHERE claim_uid IS NOT NULL
              UNION SELECT uid FROM current_events WHERE cluster = $1 AND about IN (SELECT name FROM named)
              UNION SELECT uid FROM current_classes WHERE cluster = $1 AND name IN (
                SELECT storage_class FROM claim UNION SELECT wanted_class FROM claim UNION SELECT storage_class FROM volume)
            ) AS uids,
            ARRAY(SELECT name FROM named) AS names,
            least((SELECT min(started_at) FROM running), (SELECT min(opened_at) FROM open)) AS since`,
    [cluster, iso(cutoff)],
  );
  return { uids: new Set(found.uids), names: new Set(found.names), since: found.since?.getTime() ?? null };
}

/** For each table, the column that says when a row was over, and the object for whose sake it may be spared. */
const EXPIRY = {
  claims: ['gone_at', 'uid'],
  volumes: ['gone_at', 'uid'],
  classes: ['gone_at', 'uid'],
  stateful_sets: ['gone_at', 'uid'],
  pods: ['gone_at', 'uid'],
  events: ['observed_at', 'uid'],
  operations: ['ended_at', 'claim_uid'],
  anomalies: ['resolved_at', null],
  problems: ['observed_at', 'uid'],
  fold_state: ['idle_since', null],
} as const;

export const EXPIRING_TABLES = Object.keys(EXPIRY) as (keyof typeof EXPIRY)[];

/** Removes a chunk of the rows that were over by the cutoff, and says whether more remain. Hold the fold's lease. */
export async function pruneRows(
  manager: EntityManager,
  cluster: string,
  table: keyof typeof EXPIRY,
  cutoff: number,
  spared: Spared,
): Promise<boolean> {
  const [overAt, owner] = EXPIRY[table];
  const [, removed] = await manager.query<[unknown, number]>(
    `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
       SELECT ctid FROM ${table} expired
       WHERE generation = (SELECT generation FROM generations WHERE cluster = $1 AND active) AND ${overAt} <= $2
         AND NOT EXISTS (SELECT FROM unnest($3::text[]) AS spared (uid) WHERE spared.uid = ${owner === null ? 'NULL' : `expired.${owner}`})
       LIMIT ${ROWS_PER_CHUNK}))`,
    [cluster, iso(cutoff), [...spared.uids]],
  );
  return removed === ROWS_PER_CHUNK;
}
