import type { EntityManager } from 'typeorm';
import { THIS_PROCESS } from './leases.js';
import { milliseconds } from './sql.js';

const FRESH = `seen_at > clock_timestamp() - interval '3 seconds'`;

/** Says that this process could watch the cluster, and how many it watches already. It must be repeated each second. */
export async function offerToWatch(manager: EntityManager, cluster: string, load: number): Promise<void> {
  await manager.query(
    `INSERT INTO standbys (cluster, holder, load, seen_at) VALUES ($1, $2, $3, clock_timestamp())
     ON CONFLICT (cluster, holder) DO UPDATE SET load = excluded.load, seen_at = excluded.seen_at`,
    [cluster, THIS_PROCESS, load],
  );
}

/** Clears away the offers of ended processes too. */
export async function withdrawOffer(manager: EntityManager, cluster: string): Promise<void> {
  await manager.query(`DELETE FROM standbys WHERE cluster = $1 AND (holder = $2 OR NOT ${FRESH})`, [
    cluster,
    THIS_PROCESS,
  ]);
}

/** How many clusters the least busy of the other processes that offer watches; null if none offers. */
export async function lightestStandby(manager: EntityManager, cluster: string): Promise<number | null> {
  const [lightest] = await manager.query<{ load: number | null }[]>(
    `SELECT min(load) AS load FROM standbys WHERE cluster = $1 AND holder <> $2 AND ${FRESH}`,
    [cluster, THIS_PROCESS],
  );
  return lightest?.load ?? null;
}

/** When the watch lease runs out. It moves only while its holder is alive. */
export async function watchLeaseExpiry(manager: EntityManager, cluster: string): Promise<number> {
  const [lease] = await manager.query<{ expiry: number }[]>(
    `SELECT ${milliseconds('expires_at')} AS expiry FROM leases WHERE cluster = $1 AND role = 'watch'`,
    [cluster],
  );
  return lease?.expiry ?? 0;
}
