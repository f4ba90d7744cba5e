import { iso } from '#domain/time';
import type { EntityManager } from 'typeorm';
import { alertKey, groupKey, type Alert } from './alert.js';
import { lockAlerts } from './lock.js';

/**
 * Notes alerts that opened or resolved (`details.resolvedAt` tells which), in the order in which they did.
 * They are looked at after `groupWait`, so that those which change together are told together.
 */
export async function recordAlerts(
  manager: EntityManager,
  alerts: Alert[],
  now: number,
  groupWait: number,
): Promise<void> {
  if (alerts.length === 0) return;
  const latest = [...new Map(alerts.map((alert) => [alertKey(alert), alert]))];
  const column = (read: (alert: Alert) => unknown): unknown[] => latest.map(([, alert]) => read(alert));
  await manager.query(
    `INSERT INTO alerts AS old (key, group_key, cluster, anomaly_id, facets, details, firing, changed_at, due_at)
     SELECT *, $8::timestamptz, $9::timestamptz
     FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[], $6::json[], $7::boolean[])
     ON CONFLICT (key) DO UPDATE SET
       anomaly_id = excluded.anomaly_id, facets = excluded.facets, details = excluded.details,
       firing = excluded.firing, changed_at = excluded.changed_at,
       due_at = least(old.due_at, excluded.due_at),
       group_key = CASE WHEN old.announced THEN old.group_key ELSE excluded.group_key END,
       flapping = old.flapping OR (old.announced AND NOT old.firing AND excluded.firing)`,
    [
      latest.map(([key]) => key),
      column(({ facets }) => groupKey(facets)),
      column(({ facets }) => facets.cluster),
      column(({ anomalyId }) => anomalyId),
      column(({ facets }) => JSON.stringify(facets)),
      column(({ details }) => JSON.stringify(details)),
      column(({ details }) => details.resolvedAt === null),
      iso(now),
      iso(now + groupWait),
    ],
  );
}

/** Has open alerts planned anew, since routes or silences may have changed. Needs a transaction. */
export async function reconsiderAlerts(
  manager: EntityManager,
  now: number,
  { cluster, exceptInfo = false }: { cluster?: string; exceptInfo?: boolean },
): Promise<void> {
  await lockAlerts(manager);
  await manager.query(
    `UPDATE alerts SET due_at = $1 WHERE key IN (
       SELECT key FROM alerts WHERE firing AND (due_at IS NULL OR due_at > $1) AND cluster = coalesce($2, cluster)
         AND NOT ($3 AND facets ->> 'severity' = 'info')
       FOR UPDATE SKIP LOCKED)`,
    [iso(now), cluster, exceptInfo],
  );
}
