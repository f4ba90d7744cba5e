import type { EntityManager } from 'typeorm';
import type { LookUp } from '#alerts/dispatch';
import { lockAlerts } from '#alerts/lock';
import type { Particulars } from '#alerts/slack/alert-message';
import type { Anomaly } from '#domain/anomalies/anomaly';
import type { Operation } from '#domain/operations/operation';
import { iso } from '#domain/time';

// Where the alerts' own tables meet the read model, which a rebuild can replace without a word to them.

export const lookUp: LookUp = (manager, kind, named) =>
  kind === 'resolved' ? withStillOpen(manager, named) : withLatest(manager, named);

async function withStillOpen(manager: EntityManager, named: Particulars['named']): Promise<Particulars> {
  const open = await manager.sql<{ uid: string; rules: string[] }[]>`
    SELECT subject_uid AS uid, array_agg(rule ORDER BY rule) AS rules FROM current_anomalies
    WHERE resolved_at IS NULL AND cluster = ${named[0].facets.cluster}
      AND subject_uid = ANY (${named.map(({ details }) => details.subject.uid)}) GROUP BY 1`;
  return { named, stillOpen: new Map(open.map(({ uid, rules }) => [uid, rules])) };
}

/** The first anomaly as it is by now, and the steps of the operation that it is about, if it is about one. */
async function withLatest(manager: EntityManager, [first, ...others]: Particulars['named']): Promise<Particulars> {
  const { anomalyId, facets, details } = first;
  const kinds = facets.rule.startsWith('modify') ? ['modify'] : /^(resize|expand)/.test(facets.rule) ? ['resize'] : [];
  const [found] = await manager.sql<{ anomaly: Anomaly; operation: Operation | null }[]>`
    SELECT a.body AS anomaly, (
      SELECT o.body FROM operations o
      WHERE o.generation = a.generation AND o.claim_uid = a.subject_uid AND o.kind = ANY (${kinds}::text[])
      ORDER BY o.started_at DESC LIMIT 1) AS operation
    FROM current_anomalies a WHERE a.id = ${anomalyId} AND a.resolved_at IS NULL`;
  return { named: [{ ...first, details: found?.anomaly ?? details }, ...others], steps: found?.operation?.steps };
}

/**
 * Brings the alerts that are due by `horizon` in line. One whose anomaly has a new id follows it, one whose anomaly
 * has vanished is forgotten without a message, and those of retired clusters fall silent. Needs a transaction.
 */
export async function reconcileAlerts(manager: EntityManager, now: number, horizon: number): Promise<void> {
  await lockAlerts(manager);
  // Once these are locked the fold cannot commit a change to them, so the next statement sees them as their anomalies.
  const due = await manager.sql<{ keys: string[] }[]>`
    SELECT ARRAY(SELECT key FROM alerts WHERE due_at <= ${iso(horizon)} FOR UPDATE SKIP LOCKED) AS keys`;
  const keys = due[0]?.keys;
  await manager.sql`
    WITH retired AS (
      SELECT key, firing AND anomaly_id IS NOT NULL AS kept FROM alerts
      WHERE key = ANY (${keys}) AND cluster IN (SELECT name FROM clusters WHERE retired_at IS NOT NULL)
    ), forgotten AS (DELETE FROM alerts WHERE key IN (SELECT key FROM retired WHERE NOT kept))
    UPDATE alerts SET due_at = NULL WHERE key IN (SELECT key FROM retired WHERE kept)`;
  await manager.sql`
    WITH astray AS MATERIALIZED (
      SELECT key, cluster, anomaly_id, facets ->> 'rule' AS rule, details #>> '{subject,uid}' AS uid FROM alerts l
      WHERE key = ANY (${keys}) AND firing AND anomaly_id IS NOT NULL AND NOT EXISTS (
        SELECT FROM current_anomalies a WHERE a.id = l.anomaly_id AND a.resolved_at IS NULL
          AND (a.severity, a.labels) = (l.facets ->> 'severity', l.facets -> 'labels'))
    ), found AS (
      SELECT DISTINCT ON (s.key) s.key, a.id, a.severity, a.labels, a.resolved_at, a.body
      FROM astray s JOIN current_anomalies a ON (a.cluster, a.rule, a.subject_uid) = (s.cluster, s.rule, s.uid)
      WHERE a.resolved_at IS NULL OR a.id = s.anomaly_id ORDER BY s.key, a.resolved_at NULLS FIRST
    ), vanished AS (DELETE FROM alerts WHERE key IN (SELECT key FROM astray EXCEPT SELECT key FROM found))
    UPDATE alerts SET anomaly_id = f.id, details = f.body, firing = f.resolved_at IS NULL,
      facets = facets || jsonb_build_object('severity', f.severity, 'labels', f.labels),
      changed_at = CASE WHEN f.resolved_at IS NULL THEN changed_at ELSE ${iso(now)} END,
      acknowledged = acknowledged OR EXISTS (SELECT FROM acknowledgements k WHERE k.anomaly_id = f.id)
    FROM found f WHERE alerts.key = f.key`;
}

export async function pruneAcknowledgements(manager: EntityManager, keptSince: number): Promise<void> {
  await manager.sql`
    DELETE FROM acknowledgements k WHERE created_at < ${iso(keptSince)} AND NOT EXISTS (
      SELECT FROM current_anomalies a WHERE a.id = k.anomaly_id AND coalesce(a.resolved_at >= ${iso(keptSince)}, true))`;
}
