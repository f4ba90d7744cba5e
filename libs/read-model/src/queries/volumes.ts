import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import type { VolumeClass } from '#domain/kubernetes/classes';
import { STORAGE_CLASS } from '#domain/kubernetes/objects';
import { shortDiskId, type Volume } from '#domain/kubernetes/volume';
import { VOLUME_NAMES_CLAIM, volumeConditions, type Filter } from './filter.js';
import { all, among, any, given, pageLimit, rows, type PageRequest } from './sql.js';
import { presence, stored, type Deleted, type Stored } from './stored.js';

export interface VolumeFilter extends Filter {
  deleted?: Deleted;
  name?: string;
  search?: string;
  diskId?: string;
  driver?: string;
  phase?: string;
  reclaimPolicy?: string;
}

export interface VolumeRow {
  volume: Stored<Volume>;
  volumeClass: VolumeClass | null;
  statefulSet: string | null;
}

/** On `v`. The whole id matches only itself, and its last part every id that ends in it. */
export const hasDisk = (diskId: string): Sql =>
  all([sql`v.short_disk_id = ${shortDiskId(diskId)}`, diskId.includes('/') && sql`v.disk_id = ${diskId}`]);

/** On `v`. */
export const CLASS_OF_VOLUME = sql`(
  SELECT k.view FROM classes k
  WHERE k.cluster = v.cluster AND k.name = v.storage_class AND k.generation = v.generation AND k.kind = ${STORAGE_CLASS}
  ORDER BY k.first_seq DESC LIMIT 1)`;

/** On `c`. A set that is gone owns only claims that are gone too. */
export const STATEFUL_SET_OF_CLAIM = sql`(
  SELECT s.name FROM stateful_sets s
  WHERE s.cluster = c.cluster AND s.namespace = c.namespace AND s.generation = c.generation AND s.families ? c.family
    AND (s.gone_at IS NULL OR c.gone_at IS NOT NULL)
  ORDER BY s.first_seq DESC LIMIT 1)`;

const found = (search: string): Sql =>
  any([
    sql`strpos(v.name, ${search.toLowerCase()}) > 0`,
    sql`strpos(v.claim_namespace || '/' || v.claim_name, ${search.toLowerCase()}) > 0`,
    hasDisk(search),
  ]);

const ORDER = sql`v.cluster, v.name, v.uid`;

/** By cluster and name. */
export function listVolumes(
  manager: EntityManager,
  request: VolumeFilter & PageRequest<[cluster: string, name: string, uid: string]>,
): Promise<VolumeRow[]> {
  const conditions = all([
    volumeConditions(request),
    presence(sql`v.gone_at`, request.deleted),
    among(sql`v.name`, request.name),
    among(sql`v.driver`, request.driver),
    among(sql`v.phase`, request.phase),
    among(sql`v.view ->> 'reclaimPolicy'`, request.reclaimPolicy),
    given(request.diskId, hasDisk),
    given(request.search, found),
    given(request.cursor, ([cluster, name, uid]) => sql`(${ORDER}) > (${cluster}, ${name}, ${uid})`),
  ]);
  return rows(
    manager,
    sql`
      SELECT ${stored('v')} AS volume, ${CLASS_OF_VOLUME} AS "volumeClass",
        (SELECT ${STATEFUL_SET_OF_CLAIM} FROM claims c WHERE ${VOLUME_NAMES_CLAIM} AND c.generation = v.generation
         ORDER BY c.first_seq DESC LIMIT 1) AS "statefulSet"
      FROM (SELECT * FROM current_volumes v WHERE ${conditions} ORDER BY ${ORDER} ${pageLimit(request)}) v
      ORDER BY ${ORDER}`,
  );
}
