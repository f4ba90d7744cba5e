import { hash } from 'node:crypto';
import { text } from '#domain/kubernetes/fields';

// Longer than any name that Kubernetes allows, and short enough that two fit in an index row.
const MAX_COLUMN_LENGTH = 400;

/** Text that a column and its indexes can hold. The object beside it keeps the original. */
export function columnText(given: string): string {
  const short =
    given.length <= MAX_COLUMN_LENGTH ? given : `${given.slice(0, MAX_COLUMN_LENGTH - 65)}~${hash('sha256', given)}`;
  return text(short) ?? '';
}

/** A timestamp column as milliseconds since 1970, which spares the driver parsing a date. */
export const milliseconds = (column: string): string => `round(date_part('epoch', ${column}) * 1000)`;

export const timestamp = (millisecondsSince1970: string): string =>
  `to_timestamp(${millisecondsSince1970}::float8 / 1000)`;

export const IS_CHANGE = `type IN ('ADDED', 'MODIFIED', 'DELETED')`;

/** The columns of `event_log e` but for its object, under the names of an `Entry`. Order by `e.seq`, which is indexed. */
export const ENTRY_HEADER = `
  e.seq::float8 AS seq, ${milliseconds('e.observed_at')} AS "observedAt", ${milliseconds('e.watermark')} AS watermark,
  e.type, e.origin, e.kind, e.namespace, e.name, e.uid, e.resource_version AS "resourceVersion"`;

export const ENTRY_COLUMNS = `${ENTRY_HEADER}, e.object`;

/** The seq at which the cluster `$1` was last replaced, or 0. */
export const REPLACED_AT = `(SELECT coalesce(max(seq), 0) FROM event_log WHERE cluster = $1 AND type = 'REPLACED')`;
