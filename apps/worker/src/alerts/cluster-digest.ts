import type { EntityManager } from 'typeorm';
import type { ClusterDigest, Period } from '#alerts/slack/digest-message';
import { SEVERITIES } from '#domain/anomalies/anomaly';
import { iso } from '#domain/time';

/** Each watched cluster that is in service. */
export const summariseClusters = (manager: EntityManager, { since, until }: Period): Promise<ClusterDigest[]> =>
  manager.sql`
    SELECT name, head_seq::float8 AS "headSeq", head_hash AS "headHash",
      (extract(epoch FROM watermark) * 1000)::float8 AS watermark,
      to_json(ARRAY(
        SELECT json_build_object('rule', rule, 'severity', severity, 'count', count(*))
        FROM current_anomalies WHERE cluster = c.name AND resolved_at IS NULL GROUP BY rule, severity
        ORDER BY array_position(${SEVERITIES}::text[], severity) DESC, count(*) DESC, rule)) AS open,
      to_json(ARRAY(
        SELECT json_build_object('outcome', outcome, 'count', count(*))
        FROM current_operations WHERE cluster = c.name AND started_at >= ${iso(since)} AND started_at < ${iso(until)}
        GROUP BY outcome ORDER BY count(*) DESC, outcome)) AS operations,
      to_json(ARRAY(
        SELECT json_build_object('mode', object ->> 'mode', 'count', count(*))
        FROM event_log WHERE cluster = c.name AND type = 'INTERRUPTION'
          AND observed_at >= ${iso(since)} AND observed_at < ${iso(until)}
        GROUP BY object ->> 'mode' ORDER BY object ->> 'mode' DESC)) AS interruptions
    FROM clusters c WHERE source = 'watch' AND retired_at IS NULL ORDER BY name`;
