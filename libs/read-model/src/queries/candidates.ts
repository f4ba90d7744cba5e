import sql, { join, type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { CLAIM, VOLUME } from '#domain/kubernetes/objects';
import { needsReadModel, timeless, type EntryFilter } from './entries.js';
import { asksForTraits, claimConditions, inPlace, VOLUME_NAMES_CLAIM, volumeConditions } from './filter.js';
import { all, among, rows } from './sql.js';

/**
 * The uids among which the filter's entries lie, or undefined where they are more than `most`. The log is indexed by
 * uid and by little else, so this is what spares a narrow filter a walk through all of it. The empty uid is that of
 * statements and of audit events that name none.
 */
export async function candidateUids(
  manager: EntityManager,
  filter: EntryFilter & { cluster: string },
  most: number,
): Promise<string[] | undefined> {
  if (filter.uid !== undefined) return [filter.uid];
  const narrowed = needsReadModel(filter, filter.cluster);
  if (!narrowed && !filter.kind && filter.name === undefined) return undefined;
  const wants = (kind: string): boolean => filter.kind?.includes(kind) ?? true;
  const named = all([among(sql`name`, filter.name)]);
  const claims = sql`current_claims c WHERE ${claimConditions(timeless(filter))}`;
  // Left to itself, the planner reads every volume in the hope of reaching the limit early.
  const ofClaims = sql`(
    SELECT v.* FROM current_claims c, LATERAL (SELECT * FROM current_volumes v WHERE ${VOLUME_NAMES_CLAIM} OFFSET 0) v
    WHERE ${claimConditions({ ...timeless(filter), storageClass: undefined })})`;
  const volumes = asksForTraits({ ...filter, storageClass: undefined })
    ? sql`${ofClaims} v WHERE TRUE`
    : sql`current_volumes v WHERE ${volumeConditions(timeless(filter))}`;
  const placed = (table: Sql, namespace = sql`namespace`): Sql =>
    sql`${table} WHERE ${asksForTraits(filter) ? sql`FALSE` : inPlace(filter, sql`cluster`, namespace)}`;
  const namespaces = filter.namespace ?? filter.scope.flatMap((area) => area.namespaces ?? []);
  const eventsAbout = (key: Sql, objects: Sql): Sql =>
    sql`SELECT ev.uid FROM (SELECT ${key} AS key FROM ${objects}) o JOIN current_events ev ON ev.about = o.key`;
  // "0" is the character after "/".
  const eventsInNamespaces = sql`
    SELECT ev.uid FROM unnest(${[CLAIM, 'Pod']}::text[]) kind, unnest(${[namespaces].flat()}::text[]) namespace,
      LATERAL (SELECT uid FROM current_events WHERE about > kind || '/' || namespace || '/'
               AND about < kind || '/' || namespace || '0' OFFSET 0) ev`;
  const events = narrowed
    ? [
        asksForTraits(filter)
          ? eventsAbout(sql`${CLAIM} || '/' || namespace || '/' || name`, claims)
          : eventsInNamespaces,
        eventsAbout(sql`${VOLUME} || '//' || name`, volumes),
      ]
    : [sql`SELECT uid FROM current_events WHERE cluster = ${filter.cluster}`];
  const sources = [
    wants(CLAIM) && sql`SELECT uid FROM ${claims} AND ${named}`,
    wants(VOLUME) && sql`SELECT uid FROM ${volumes} AND ${named}`,
    wants('Pod') && sql`SELECT uid FROM ${placed(sql`current_pods`)} AND ${named}`,
    wants('StatefulSet') && sql`SELECT uid FROM ${placed(sql`current_stateful_sets`)} AND ${named}`,
    sql`SELECT uid FROM ${placed(sql`current_classes`, sql`NULL::text`)} AND ${named}`,
    sql`SELECT uid COLLATE "C" FROM ${placed(sql`current_problems`)} AND ${named}`,
    ...(wants('Event') ? events : []),
  ].filter((source) => source !== false);
  const found = await rows<{ uid: string }>(manager, sql`${join(sources, ' UNION ALL ')} LIMIT ${most + 1}`);
  return found.length > most ? undefined : ['', ...found.map(({ uid }) => uid)];
}
