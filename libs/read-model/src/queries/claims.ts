import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import type { Anomaly } from '#domain/anomalies/anomaly';
import type { Claim } from '#domain/kubernetes/claim';
import type { VolumeClass } from '#domain/kubernetes/classes';
import { VOLUME } from '#domain/kubernetes/objects';
import type { Volume } from '#domain/kubernetes/volume';
import type { Operation } from '#domain/operations/operation';
import { concernsClaim } from './anomalies.js';
import { claimConditions, VOLUME_NAMES_CLAIM, type Filter } from './filter.js';
import { all, among, any, given, pageLimit, rows, type PageRequest } from './sql.js';
import { presence, stored, type Deleted, type Stored } from './stored.js';
import { CLASS_OF_VOLUME, hasDisk, STATEFUL_SET_OF_CLAIM } from './volumes.js';

export interface ClaimName {
  cluster: string;
  namespace: string;
  name: string;
}

export interface ClaimFilter extends Filter {
  deleted?: Deleted;
  name?: string;
  uid?: string;
  search?: string;
  diskId?: string;
  driver?: string;
  phase?: string;
}

export interface ClaimRow {
  claim: Stored<Claim>;
  volume: Volume | null;
  volumeClass: VolumeClass | null;
  statefulSet: string | null;
  openAnomalies: Anomaly[];
  runningOperations: Operation[];
}

/** On `c`. Anybody can write a volume's name into a claim, so the volume must name the claim too. */
const hasVolume = (condition: Sql): Sql => sql`
  (c.cluster, c.namespace, c.name, c.volume_name) IN (
    SELECT v.cluster, v.claim_namespace, v.claim_name, v.name FROM current_volumes v WHERE ${condition})`;

const found = (search: string): Sql =>
  any([
    sql`strpos(c.namespace || '/' || c.name, ${search.toLowerCase()}) > 0`,
    sql`c.volume_name = ${search}`,
    hasVolume(hasDisk(search)),
  ]);

/** On `c`: the common filters and the claims' own. */
export const matchingClaims = (filter: ClaimFilter): Sql =>
  all([
    claimConditions(filter),
    presence(sql`c.gone_at`, filter.deleted),
    among(sql`c.name`, filter.name),
    among(sql`c.uid`, filter.uid),
    among(sql`c.phase`, filter.phase),
    given(filter.search, found),
    given(filter.diskId, (diskId) => hasVolume(hasDisk(diskId))),
    given(filter.driver, (driver) => hasVolume(sql`v.driver = ${driver}`)),
  ]);

const ORDER = sql`c.cluster, c.namespace, c.name, c.uid`;

/** By cluster, namespace and name. */
export function listClaims(
  manager: EntityManager,
  request: ClaimFilter & PageRequest<[cluster: string, namespace: string, name: string, uid: string]>,
): Promise<ClaimRow[]> {
  const after = given(request.cursor, (key) => sql`(${ORDER}) > (${key[0]}, ${key[1]}, ${key[2]}, ${key[3]})`);
  return rows(
    manager,
    sql`
      SELECT ${stored('c')} AS claim, v.view AS volume, ${CLASS_OF_VOLUME} AS "volumeClass",
        ${STATEFUL_SET_OF_CLAIM} AS "statefulSet",
        (SELECT coalesce(json_agg(a.body), '[]') FROM anomalies a
         WHERE c.gone_at IS NULL AND ${concernsClaim(sql`c.namespace || '/' || c.name`)}
           AND a.generation = c.generation AND a.namespace = c.namespace AND a.resolved_at IS NULL
           AND (a.subject_kind <> ${VOLUME} OR a.subject_name = c.volume_name)) AS "openAnomalies",
        (SELECT coalesce(json_agg(o.body), '[]') FROM operations o
         WHERE o.claim_uid = c.uid AND o.generation = c.generation AND o.outcome = 'in-progress') AS "runningOperations"
      FROM (SELECT * FROM current_claims c WHERE ${all([matchingClaims(request), after])}
            ORDER BY ${ORDER} ${pageLimit(request)}) c
      LEFT JOIN LATERAL (
        SELECT * FROM volumes v WHERE v.name = c.volume_name AND v.generation = c.generation AND ${VOLUME_NAMES_CLAIM}
        ORDER BY v.first_seq DESC LIMIT 1) v ON TRUE
      ORDER BY ${ORDER}`,
  );
}

export async function countClaims(manager: EntityManager, filter: Filter): Promise<number> {
  const [total] = await rows<{ count: number }>(
    manager,
    sql`SELECT count(*)::int AS count FROM current_claims c WHERE ${matchingClaims(filter)}`,
  );
  return total?.count ?? 0;
}
