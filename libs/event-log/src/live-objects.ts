import type { EntityManager } from 'typeorm';
import type { Kind, ObjectRef } from '#domain/kubernetes/objects';
import { IS_CHANGE, REPLACED_AT } from './sql.js';
import { atomically, limitIdleTime } from './transaction.js';

const ENTRIES_PER_STEP = 20_000;
const OBJECTS_PER_PAGE = 5000;

export type LiveObject = Omit<ObjectRef, 'kind'>;

/**
 * The objects that the log holds and has not seen deleted, a page at a time, so that a list can tell which
 * are gone. Events are not among them, since their expiry is no entry.
 */
export async function* liveObjects(
  manager: EntityManager,
  cluster: string,
  kind: Kind,
  namespace: string | null,
): AsyncGenerator<LiveObject[]> {
  await refreshLiveObjects(manager, cluster);
  for (let after: string | undefined = ''; after !== undefined;) {
    const rows: LiveObject[] = await manager.query(
      `SELECT uid, namespace, name FROM live_objects
       WHERE cluster = $1 AND kind = $2 AND ($3::text IS NULL OR namespace = $3) AND uid > $4
       ORDER BY uid LIMIT ${OBJECTS_PER_PAGE}`,
      [cluster, kind, namespace, after],
    );
    if (rows.length > 0) yield rows;
    after = rows[OBJECTS_PER_PAGE - 1]?.uid;
  }
}

/** Brings `live_objects` up to the head. That is done when it is needed, because each append would pay for it dearly. */
export async function refreshLiveObjects(manager: EntityManager, cluster: string): Promise<void> {
  while (await atomically(manager, (transaction) => refreshStep(transaction, cluster)));
}

/** Whether more remains. */
async function refreshStep(manager: EntityManager, cluster: string): Promise<boolean> {
  await limitIdleTime(manager);
  const [progress] = await manager.query<{ done: number; head: number; replaced: number }[]>(
    `SELECT live_through::float8 AS done, head_seq::float8 AS head, ${REPLACED_AT}::float8 AS replaced
     FROM clusters WHERE name = $1 AND live_through < head_seq FOR NO KEY UPDATE`,
    [cluster],
  );
  if (!progress) return false;
  if (progress.replaced > progress.done) await manager.query(`DELETE FROM live_objects WHERE cluster = $1`, [cluster]);
  const after = Math.max(progress.done, progress.replaced);
  const through = Math.min(progress.head, after + ENTRIES_PER_STEP);
  await manager.query(
    `WITH last AS (
       SELECT DISTINCT ON (kind, uid) kind, uid, namespace, name, type FROM event_log
       WHERE cluster = $1 AND seq > $2 AND seq <= $3 AND ${IS_CHANGE} AND kind <> 'Event'
       ORDER BY kind, uid, seq DESC
     ), gone AS (
       DELETE FROM live_objects live USING last
       WHERE live.cluster = $1 AND live.kind = last.kind AND live.uid = last.uid AND last.type = 'DELETED'
     ), alive AS (
       INSERT INTO live_objects (cluster, kind, uid, namespace, name)
       SELECT $1, kind, uid, namespace, name FROM last WHERE type <> 'DELETED' ON CONFLICT DO NOTHING
     )
     UPDATE clusters SET live_through = $3 WHERE name = $1`,
    [cluster, after, through],
  );
  return through < progress.head;
}
