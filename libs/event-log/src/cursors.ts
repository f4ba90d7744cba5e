import type { EntityManager } from 'typeorm';
import type { Kind } from '#domain/kubernetes/objects';

/** Where one watch goes on. */
export interface Cursor<State = unknown> {
  kind: Kind;
  namespace: string | null;
  /** Null when the watch must begin with a list. */
  resourceVersion: string | null;
  /** Whatever else the watcher must remember, as JSON. */
  state: State;
}

export function readCursors<State>(manager: EntityManager, cluster: string): Promise<Cursor<State>[]> {
  return manager.query(
    `SELECT kind, nullif(namespace, '') AS namespace, resource_version AS "resourceVersion", state
     FROM watch_cursors WHERE cluster = $1 ORDER BY kind, namespace`,
    [cluster],
  );
}

/** Of several cursors for one watch, the last counts. */
export async function writeCursors(manager: EntityManager, cluster: string, cursors: readonly Cursor[]): Promise<void> {
  const latest = [...new Map(cursors.map((cursor) => [`${cursor.kind}/${cursor.namespace ?? ''}`, cursor])).values()];
  await manager.query(
    `INSERT INTO watch_cursors (cluster, kind, namespace, resource_version, state)
     SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::json[])
     ON CONFLICT (cluster, kind, namespace)
     DO UPDATE SET resource_version = excluded.resource_version, state = excluded.state`,
    [
      cluster,
      latest.map((cursor) => cursor.kind),
      latest.map((cursor) => cursor.namespace ?? ''),
      latest.map((cursor) => cursor.resourceVersion),
      latest.map((cursor) => JSON.stringify(cursor.state)),
    ],
  );
}

export async function dropCursors(manager: EntityManager, cluster: string): Promise<void> {
  await manager.query(`DELETE FROM watch_cursors WHERE cluster = $1`, [cluster]);
}
