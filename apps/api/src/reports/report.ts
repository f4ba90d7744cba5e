import type { Cell } from '#domain/csv';
import { parseQuantity } from '#domain/kubernetes/quantity';
import type { Actor } from '#domain/audit/actor';
import type { Filter } from '#read-model/queries/filter';
import type { Reading } from '#read-model/reports/snapshot';

/** By heading, in order. People's scripts depend on the headings. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

export interface Report<Row> {
  name: string;
  columns: Columns<Row>;
  /** The clusters and the period whose interruptions bear on it. */
  filter: Filter;
  read: Reading<Row>;
}

export const bytes = (size: string | null | undefined): Cell => (size ? parseQuantity(size) : null);

export const secondsBetween = (from: string | null, to: string | null): Cell =>
  from === null || to === null ? null : (Date.parse(to) - Date.parse(from)) / 1000;

/** A map as `a=1, b=2`. */
export const pairs = (map: Record<string, string> = {}): Cell =>
  Object.entries(map)
    .map(([key, value]) => `${key}=${value}`)
    .sort()
    .join(', ');

export const ACTOR_COLUMNS: Columns<{ actor: Actor | null }> = {
  actor: ({ actor }) => actor?.name,
  actor_source: ({ actor }) => actor?.source,
  actor_exact: ({ actor }) => actor?.exact,
  actor_tool: ({ actor }) => actor?.tool,
  actor_impersonated_by: ({ actor }) => actor?.impersonatedBy,
};
