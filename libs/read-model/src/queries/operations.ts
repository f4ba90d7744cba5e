import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import type { Operation, OperationKind, Outcome } from '#domain/operations/operation';
import { operationConditions, type Filter } from './filter.js';
import { all, among, given, pageLimit, rows, timestamp, type Condition, type PageRequest } from './sql.js';

export interface OperationFilter extends Filter {
  id?: string;
  kind?: OperationKind;
  outcome?: Outcome[];
  driver?: string;
  /** A claim's name. */
  claim?: string;
}

/** On `o`: the common filters and the operations' own. */
export const matchingOperations = (filter: OperationFilter): Sql =>
  all([
    operationConditions(filter),
    among(sql`o.id`, filter.id),
    among(sql`o.kind`, filter.kind),
    among(sql`o.outcome`, filter.outcome),
    among(sql`o.driver`, filter.driver),
    among(sql`o.name`, filter.claim),
  ]);

/** Newest first. */
export async function listOperations(
  manager: EntityManager,
  request: OperationFilter & PageRequest<[startedAt: number, id: string]>,
  also?: Condition,
): Promise<Operation[]> {
  const after = given(
    request.cursor,
    ([startedAt, id]) => sql`(o.started_at, o.id) < (${timestamp(startedAt)}, ${id})`,
  );
  const found = await rows<{ body: Operation }>(
    manager,
    sql`SELECT o.body FROM current_operations o WHERE ${all([matchingOperations(request), after, also])}
        ORDER BY o.started_at DESC, o.id DESC ${pageLimit(request)}`,
  );
  return found.map(({ body }) => body);
}

export const countRunningOperations = (
  manager: EntityManager,
  filter: Filter,
): Promise<{ kind: OperationKind; count: number }[]> =>
  rows(
    manager,
    sql`SELECT o.kind, count(*)::int AS count FROM current_operations o
        WHERE ${matchingOperations({ ...filter, outcome: ['in-progress'] })} GROUP BY 1`,
  );
