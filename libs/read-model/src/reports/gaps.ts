import sql from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { everyNamespace } from '#domain/access/scope';
import { ATTRIBUTES_CLASS, CLAIM, STORAGE_CLASS, VOLUME } from '#domain/kubernetes/objects';
import { MINUTE } from '#domain/time';
import { inPeriod, inPlace, type Filter } from '../queries/filter.js';
import { rows, timestamp } from '../queries/sql.js';

/** `ongoing`: the cluster is not being heard from, which the log records only afterwards. */
export const GAPS = ['lossy', 'delayed', 'ongoing', 'pruned'] as const;
export type Gap = (typeof GAPS)[number];

export const STORAGE_KINDS = [CLAIM, VOLUME, STORAGE_CLASS, ATTRIBUTES_CLASS];

/** Twice as far as the watermark of a healthy watcher trails. */
const USUAL_LAG = 2 * MINUTE;

/** By cluster, what keeps the log from being whole and timely in the filter's period. */
export async function findGaps(manager: EntityManager, filter: Filter, now: number): Promise<Map<string, Gap[]>> {
  const { since = 0, until = now } = filter;
  const clusters = { scope: everyNamespace(filter.scope), cluster: filter.cluster };
  const found = await rows<{ name: string; gaps: string[] }>(
    manager,
    sql`
      SELECT k.name, ARRAY(
        SELECT e.object ->> 'mode' FROM event_log e
        WHERE e.cluster = k.name AND e.type = 'INTERRUPTION' AND e.kind = ANY (${STORAGE_KINDS}::text[])
          AND (e.namespace IS NULL OR ${inPlace(filter, sql`e.cluster`, sql`e.namespace`)})
          AND CASE WHEN e.type = 'INTERRUPTION' THEN
            ${inPeriod(filter, sql`(e.object ->> 'from')::timestamptz`, sql`(e.object ->> 'to')::timestamptz`)} END
        UNION SELECT 'ongoing' WHERE k.source = 'watch' AND k.retired_at IS NULL
          AND coalesce(k.watermark, '-infinity') < ${timestamp(Math.min(until, now))}
          AND coalesce(k.watermark, '-infinity') < ${timestamp(now - USUAL_LAG)}
        UNION SELECT 'pruned' FROM pruned_ranges p
          WHERE p.cluster = k.name AND p.last_seq > (SELECT event_log_seq_at(k.name, ${timestamp(since)}))
      ) AS gaps
      FROM clusters k WHERE ${inPlace(clusters, sql`k.name`, sql`NULL::text`)}`,
  );
  return new Map(found.map(({ name, gaps }) => [name, GAPS.filter((gap) => gaps.includes(gap))]));
}
