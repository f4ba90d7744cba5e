import type { EntityManager } from 'typeorm';
import type { Kind } from '#domain/kubernetes/objects';
import { milliseconds, timestamp } from './sql.js';

/** Where one watch goes on. */
export interface Cursor {
  kind: Kind;
  namespace: string | null;
  /** Null when the watch must begin with a list. */
  resourceVersion: string | null;
  /** The time up to which this watch is known to be complete. */
  currentAt: number | null;
}

export function readCursors(manager: EntityManager, cluster: string): Promise<Cursor[]> {
  return manager.query(
    `SELECT kind, nullif(namespace, '') AS namespace, resource_version AS "resourceVersion",
            ${milliseconds('current_at')} AS "currentAt"
     FROM watch_cursors WHERE cluster = $1 ORDER BY kind, namespace`,
    [cluster],
  );
}

/** Of several cursors for one watch, the last counts. */
export async function writeCursors(manager: EntityManager, cluster: string, cursors: readonly Cursor[]): Promise<void> {
  const latest = new Map(cursors.map((cursor) => [`${cursor.kind}/${cursor.namespace ?? ''}`, cursor]));
  await manager.query(
    `INSERT INTO watch_cursors (cluster, kind, namespace, resource_version, current_at)
     SELECT $1, kind, coalesce(namespace, ''), "resourceVersion", ${timestamp('"currentAt"')}
     FROM json_to_recordset($2) AS given (kind text, namespace text, "resourceVersion" text, "currentAt" float8)
     ON CONFLICT (cluster, kind, namespace)
     DO UPDATE SET resource_version = excluded.resource_version, current_at = excluded.current_at`,
    [cluster, JSON.stringify([...latest.values()])],
  );
}
