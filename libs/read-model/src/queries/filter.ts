import sql, { type Sql } from 'sql-template-tag';
import type { Scope } from '#domain/access/scope';
import { INTEGER_LABEL, type Requirement } from '#domain/kubernetes/label-selector';
import { all, among, any, given, timestamp, type Condition } from './sql.js';

/** It includes `since` and excludes `until`. */
export interface Period {
  since?: number;
  until?: number;
}

/**
 * What every list and report is narrowed by. Labels, StatefulSet and class are those of a claim: anything else matches
 * through the claim that it belongs to.
 */
export interface Filter extends Period {
  scope: Scope;
  cluster?: string;
  namespace?: string;
  labelSelector?: Requirement[];
  statefulSet?: string;
  storageClass?: string;
}

export const inScope = (scope: Scope, cluster: Sql, namespace: Sql): Sql =>
  any(scope.map((area) => all([among(cluster, area.clusters), among(namespace, area.namespaces)])));

/** The scope, the cluster and the namespace. */
export const inPlace = (filter: Filter, cluster: Sql, namespace: Sql): Sql =>
  all([inScope(filter.scope, cluster, namespace), among(cluster, filter.cluster), among(namespace, filter.namespace)]);

/** Whether the stretch from `first` to `last` touches the period. */
export const inPeriod = ({ since, until }: Period, first: Sql, last = first): Sql =>
  all([
    given(since, (time) => sql`${last} >= ${timestamp(time)}`),
    given(until, (time) => sql`${first} < ${timestamp(time)}`),
  ]);

function meets(labels: Sql, requirement: Requirement): Sql {
  const { key } = requirement;
  switch (requirement.operator) {
    case 'exists':
      return sql`${labels} ? ${key}`;
    case 'absent':
      return sql`NOT ${labels} ? ${key}`;
    case 'in':
      return any(requirement.values.map((value) => sql`${labels} @> ${JSON.stringify({ [key]: value })}::jsonb`));
    case 'notin':
      return sql`NOT ${meets(labels, { ...requirement, operator: 'in' })}`;
    case 'greater':
    case 'less': {
      const value = sql`(${labels} ->> ${key}::text)`;
      const number = sql`CASE WHEN ${value} ~ ${INTEGER_LABEL.source} THEN ${value}::numeric END`;
      return requirement.operator === 'greater'
        ? sql`${number} > ${requirement.bound}::numeric`
        : sql`${number} < ${requirement.bound}::numeric`;
    }
  }
}

const selected = (labels: Sql, selector: Requirement[] = []): Sql =>
  all(selector.map((requirement) => meets(labels, requirement)));

/** On `c`. A set that is gone still counts, since growing its claims means deleting and recreating it. */
const inStatefulSet = (name: string): Sql => sql`
  (c.cluster, c.namespace, c.family) IN (
    SELECT s.cluster, s.namespace, jsonb_array_elements_text(s.families) FROM current_stateful_sets s
    WHERE s.name = ${name})`;

type ClaimTraits = Pick<Filter, 'labelSelector' | 'statefulSet' | 'storageClass'>;

export const asksForTraits = ({ labelSelector = [], statefulSet, storageClass }: ClaimTraits): boolean =>
  labelSelector.length > 0 || statefulSet !== undefined || storageClass !== undefined;

/** On `c`. */
export const claimTraits = (traits: ClaimTraits): Sql =>
  all([
    selected(sql`c.labels`, traits.labelSelector),
    given(traits.statefulSet, inStatefulSet),
    among(sql`c.storage_class`, traits.storageClass),
  ]);

/** Whether a claim `c` that meets `link` has the labels and the StatefulSet. */
const throughClaim = ({ labelSelector, statefulSet }: ClaimTraits, link: Sql): Condition =>
  asksForTraits({ labelSelector, statefulSet }) &&
  sql`EXISTS (SELECT FROM current_claims c WHERE ${link} AND ${claimTraits({ labelSelector, statefulSet })})`;

/** On `c`, deleted claims included. In the period: first seen before its end, and last changed after its start. */
export const claimConditions = (filter: Filter): Sql =>
  all([
    inPlace(filter, sql`c.cluster`, sql`c.namespace`),
    claimTraits(filter),
    inPeriod(filter, sql`c.first_seen_at`, sql`c.last_seen_at`),
  ]);

/** The volume `v` names the claim `c`. The uid of an object that came without one holds a slash, and fits any. */
export const VOLUME_NAMES_CLAIM = sql`
  c.cluster = v.cluster AND c.namespace = v.claim_namespace AND c.name = v.claim_name
  AND (v.claim_uid IS NULL OR v.claim_uid = c.uid OR c.uid LIKE '%/%')`;

/** On `v`, as for claims. A volume is in the namespace of the claim that it names. */
export const volumeConditions = (filter: Filter): Sql =>
  all([
    inPlace(filter, sql`v.cluster`, sql`v.claim_namespace`),
    among(sql`v.storage_class`, filter.storageClass),
    throughClaim(filter, VOLUME_NAMES_CLAIM),
    inPeriod(filter, sql`v.first_seen_at`, sql`v.last_seen_at`),
  ]);

/** On `o`. In the period: started in it. */
export const operationConditions = (filter: Filter): Sql =>
  all([
    inPlace(filter, sql`o.cluster`, sql`o.namespace`),
    among(sql`o.storage_class`, filter.storageClass),
    throughClaim(filter, sql`c.uid = o.claim_uid AND c.generation = o.generation`),
    inPeriod(filter, sql`o.started_at`),
  ]);

/** On `a`. In the period: open at some time in it. */
export const anomalyConditions = (filter: Filter): Sql =>
  all([
    inPlace(filter, sql`a.cluster`, sql`a.namespace`),
    among(sql`a.storage_class`, filter.storageClass),
    selected(sql`a.labels`, filter.labelSelector),
    throughClaim({ statefulSet: filter.statefulSet }, sql`c.uid = a.claim_uid AND c.generation = a.generation`),
    inPeriod(filter, sql`a.opened_at`, sql`coalesce(a.resolved_at, 'infinity')`),
  ]);

/** For what no namespace owns, such as a class: whoever asks for less than its whole cluster finds it through a claim. */
export function throughClaims(filter: Filter, cluster: Sql, link = sql`TRUE`): Sql {
  const claims = all([
    sql`c.cluster = ${cluster}`,
    link,
    inPlace(filter, sql`c.cluster`, sql`c.namespace`),
    claimTraits(filter),
  ]);
  return any([
    !asksForTraits(filter) && inPlace(filter, cluster, sql`NULL::text`),
    sql`EXISTS (SELECT FROM current_claims c WHERE ${claims} OFFSET 0)`,
  ]);
}
