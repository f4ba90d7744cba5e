import sql, { raw, type Sql } from 'sql-template-tag';
import type { Ending, Tracked } from '#domain/fold/facts';
import { millis } from './sql.js';

export interface Stored<View> extends Omit<Tracked<View>, 'goneAt' | 'ending'> {
  cluster: string;
  goneAt: number | null;
  ending: Ending | null;
}

/** A row of claims, volumes, classes or pods, as a `Stored` in JSON. */
export function stored(alias: 'c' | 'v' | 'k' | 'p'): Sql {
  const row = raw(alias);
  return sql`json_build_object(
    'cluster', ${row}.cluster, 'view', ${row}.view, 'firstSeq', ${row}.first_seq, 'lastSeq', ${row}.last_seq,
    'firstSeenAt', ${millis(sql`${row}.first_seen_at`)}, 'lastSeenAt', ${millis(sql`${row}.last_seen_at`)},
    'goneAt', ${millis(sql`${row}.gone_at`)}, 'ending', ${row}.ending)`;
}
