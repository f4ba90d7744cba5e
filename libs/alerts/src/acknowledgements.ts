import { iso } from '#domain/time';
import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';

export interface Acknowledgement {
  anomaly: string;
  cluster: string;
  namespace: string | null;
  author: string;
  comment: string | null;
  createdAt: Date;
}

/** Newest first. `where` is on the columns of `acknowledgements`. */
export function findAcknowledgements(manager: EntityManager, where: Sql, limit: number): Promise<Acknowledgement[]> {
  const query = sql`
    SELECT anomaly_id AS anomaly, cluster, namespace, author, comment, created_at AS "createdAt"
    FROM acknowledgements WHERE ${where} ORDER BY created_at DESC, anomaly_id DESC LIMIT ${limit}`;
  return manager.query(query.text, query.values);
}

/** Stops the anomaly's reminders. A later acknowledgement takes the place of an earlier one. */
export async function acknowledge(manager: EntityManager, acknowledgement: Acknowledgement): Promise<void> {
  const { anomaly, cluster, namespace, author, comment, createdAt } = acknowledgement;
  await manager.sql`
    WITH quiet AS (UPDATE alerts SET acknowledged = true WHERE anomaly_id = ${anomaly})
    INSERT INTO acknowledgements (anomaly_id, cluster, namespace, author, comment, created_at)
    VALUES (${anomaly}, ${cluster}, ${namespace}, ${author}, ${comment}, ${createdAt})
    ON CONFLICT (anomaly_id) DO UPDATE
    SET author = excluded.author, comment = excluded.comment, created_at = excluded.created_at`;
}

export async function withdrawAcknowledgement(manager: EntityManager, anomaly: string, now: number): Promise<void> {
  await manager.sql`
    WITH due AS (UPDATE alerts SET acknowledged = false, due_at = ${iso(now)} WHERE anomaly_id = ${anomaly})
    DELETE FROM acknowledgements WHERE anomaly_id = ${anomaly}`;
}
