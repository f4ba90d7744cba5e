import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { allows, type Scope } from '#domain/access/scope';
import type { Anomaly, RuleName, Severity } from '#domain/anomalies/anomaly';
import { anomalyConditions, type Filter } from './filter.js';
import { all, among, given, millis, pageLimit, rows, timestamp, type PageRequest } from './sql.js';

export interface AnomalyFilter extends Filter {
  id?: string;
  state?: 'open' | 'resolved';
  rule?: RuleName[];
  severity?: Severity[];
  driver?: string;
  /** A claim's name. */
  claim?: string;
}

/** On `a`. `key` is `namespace/name`. */
export const concernsClaim = (key: Sql): Sql => sql`a.claims @> jsonb_build_array(${key})`;

/** On `a`: the common filters and the anomalies' own. */
export const matchingAnomalies = (filter: AnomalyFilter): Sql =>
  all([
    anomalyConditions(filter),
    among(sql`a.id`, filter.id),
    given(filter.state, (state) => (state === 'open' ? sql`a.resolved_at IS NULL` : sql`a.resolved_at IS NOT NULL`)),
    among(sql`a.rule`, filter.rule),
    among(sql`a.severity`, filter.severity),
    among(sql`a.driver`, filter.driver),
    given(filter.claim, (name) => concernsClaim(sql`${filter.namespace ?? sql`a.namespace`}::text || ${`/${name}`}`)),
  ]);

/** Two volumes of one disk make an anomaly whose claims may lie in several namespaces. */
export const withinScope = (anomaly: Anomaly, scope: Scope): Anomaly => ({
  ...anomaly,
  claims: anomaly.claims.filter((key) => allows(scope, anomaly.cluster, key.slice(0, key.indexOf('/')))),
});

/** Newest first. */
export async function listAnomalies(
  manager: EntityManager,
  request: AnomalyFilter & PageRequest<[openedAt: number, id: string]>,
): Promise<Anomaly[]> {
  const after = given(request.cursor, ([openedAt, id]) => sql`(a.opened_at, a.id) < (${timestamp(openedAt)}, ${id})`);
  const found = await rows<{ body: Anomaly }>(
    manager,
    sql`SELECT a.body FROM current_anomalies a WHERE ${all([matchingAnomalies(request), after])}
        ORDER BY a.opened_at DESC, a.id DESC ${pageLimit(request)}`,
  );
  return found.map(({ body }) => withinScope(body, request.scope));
}

export interface AnomalyCount {
  rule: RuleName;
  severity: Severity;
  count: number;
  oldestOpenedAt: number;
}

export const countOpenAnomalies = (manager: EntityManager, filter: Filter): Promise<AnomalyCount[]> =>
  rows(
    manager,
    sql`SELECT a.rule, a.severity, count(*)::int AS count, ${millis(sql`min(a.opened_at)`)} AS "oldestOpenedAt"
        FROM current_anomalies a WHERE ${matchingAnomalies({ ...filter, state: 'open' })} GROUP BY 1, 2`,
  );
