import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { allows, everyNamespace } from '#domain/access/scope';
import { record, text } from '#domain/kubernetes/fields';
import { CLAIM, VOLUME } from '#domain/kubernetes/objects';
import { asksForTraits, claimConditions, inPeriod, inPlace, inScope, volumeConditions, type Filter } from './filter.js';
import { all, among, any, given, rows, timestamp } from './sql.js';

// The log knows nothing of labels, StatefulSets, or the namespace of a volume and its Events: the read model lends them.

export interface EntryFilter extends Filter {
  kind?: string[];
  type?: string[];
  name?: string;
  uid?: string;
}

export const timeless = (filter: Filter): Filter => ({ ...filter, since: undefined, until: undefined });

const asksForClaims = (filter: Filter): boolean => filter.namespace !== undefined || asksForTraits(filter);

const seesUnfiltered = (filter: Filter, cluster: Sql): Sql =>
  asksForClaims(filter) ? sql`FALSE` : inScope(filter.scope, cluster, sql`NULL::text`);

/** On `e`: whether the entry is of the filter's namespaces and claims. */
function belongs(filter: Filter): Sql {
  const own = inPlace(filter, sql`e.cluster`, sql`e.namespace`);
  const ownOrClaim = (link: Sql): Sql =>
    asksForTraits(filter)
      ? sql`EXISTS (SELECT FROM current_claims c WHERE c.cluster = e.cluster AND c.namespace = e.namespace AND ${link}
                    AND ${claimConditions(filter)} OFFSET 0)`
      : own;
  const volume = (link: Sql): Sql =>
    sql`EXISTS (SELECT FROM current_volumes v WHERE v.cluster = e.cluster AND ${link} AND ${volumeConditions(filter)} OFFSET 0)`;
  // Nothing in an Event about a volume says which of its claims it concerns.
  const ofOneNamespace = sql`NOT EXISTS (
    SELECT FROM claims other WHERE other.volume_name = v.name AND other.generation = v.generation
      AND other.namespace <> v.claim_namespace AND other.phase <> 'Pending')`;
  const about = sql`ev.view -> 'about' ->> 'name'`;
  return sql`CASE
    WHEN e.kind = ${VOLUME} THEN ${volume(sql`v.uid = e.uid`)}
    WHEN e.kind = 'Event' AND e.uid <> '' THEN EXISTS (
      SELECT FROM current_events ev WHERE ev.uid = e.uid AND ev.cluster = e.cluster AND CASE ev.view -> 'about' ->> 'kind'
        WHEN ${VOLUME} THEN ${volume(sql`v.name = ${about} AND ${ofOneNamespace}`)}
        WHEN ${CLAIM} THEN ${ownOrClaim(sql`c.name = ${about}`)}
        WHEN 'Pod' THEN ${ownOrClaim(sql`ev.about = ${`${VOLUME}//`} || c.volume_name`)}
      END OFFSET 0)
    ELSE ${ownOrClaim(sql`e.kind = ${CLAIM} AND c.name = e.name AND e.uid IN (c.uid, '')`)}
  END`;
}

/** On `e`, a row of `event_log`. Follow it with `isEntryVisible`. */
export const entryConditions = (filter: EntryFilter): Sql =>
  all([
    among(sql`e.cluster`, filter.cluster),
    among(sql`e.kind`, filter.kind),
    among(sql`e.type`, filter.type),
    among(sql`e.name`, filter.name),
    among(sql`e.uid`, filter.uid),
    inPeriod(filter, sql`e.observed_at`),
    any([
      seesUnfiltered(filter, sql`e.cluster`),
      (asksForClaims(filter) || filter.scope.some((area) => area.namespaces)) && belongs(timeless(filter)),
    ]),
  ]);

/** A volume can pass from one namespace to another, and only its stored text says whose it was at the time. */
export function isEntryVisible(
  { scope, namespace }: Filter,
  entry: { cluster: string; kind: string; object: unknown },
): boolean {
  const owner = entry.kind === VOLUME && text(record(record(record(entry.object).spec).claimRef).namespace);
  return !owner || (allows(scope, entry.cluster, owner) && owner === (namespace ?? owner));
}

/** Whether the filter's answer depends on the read model. */
export const needsReadModel = (filter: EntryFilter, cluster: string): boolean =>
  asksForClaims(filter) || !allows(filter.scope, cluster, null);

export type LogPlace = [cluster: string, seq: number];

export interface Stretch {
  cluster: string;
  first: number;
  last: number;
}

/** The next stretch of a cluster's log that may hold entries of the filter, going on from a place. */
export async function nextStretch(
  manager: EntityManager,
  filter: EntryFilter,
  from: LogPlace | undefined,
  backwards: boolean,
): Promise<Stretch | undefined> {
  const [cluster, seq = 0] = from ?? [];
  const seqBefore = (time: number | undefined): Sql =>
    time === undefined ? sql`NULL::bigint` : sql`event_log_seq_at(k.name, ${timestamp(time)} - interval '1 ms')`;
  const resumed = (step: number): Sql => sql`CASE WHEN k.name = ${cluster} THEN ${seq + step}::bigint END`;
  // What the fold has not reached cannot be told to belong, and a cursor must not pass over it.
  const known = sql`CASE WHEN ${seesUnfiltered(filter, sql`k.name`)} THEN k.head_seq ELSE coalesce(g.checkpoint, 0) END`;
  const clusters = all([
    inScope(everyNamespace(filter.scope), sql`k.name`, sql`NULL`),
    among(sql`k.name`, filter.cluster),
    given(cluster, (name) => (backwards ? sql`k.name <= ${name}` : sql`k.name >= ${name}`)),
  ]);
  const [stretch] = await rows<Stretch>(
    manager,
    sql`
      SELECT * FROM (
        SELECT k.name AS cluster,
          greatest(1, ${seqBefore(filter.since)} + 1, ${backwards ? sql`NULL` : resumed(1)})::float8 AS first,
          least(${known}, ${seqBefore(filter.until)}, ${backwards ? resumed(-1) : sql`NULL`})::float8 AS last
        FROM clusters k LEFT JOIN generations g ON g.cluster = k.name AND g.active
        WHERE ${clusters} ORDER BY k.name ${backwards ? sql`DESC` : sql`ASC`} OFFSET 0) stretch
      WHERE first <= last LIMIT 1`,
  );
  return stretch;
}
