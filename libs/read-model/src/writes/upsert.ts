import type { EntityManager } from 'typeorm';
import type { Generation } from './generations.js';

type SqlType = 'text' | 'json' | 'jsonb' | 'bigint' | 'boolean' | 'time';

/** A column's type and its value for a row. Times are milliseconds, and JSON is given as text. */
export type Columns<Row> = Record<string, [SqlType, (row: Row) => string | number | boolean | null | undefined]>;

// Each column travels as one text, which PostgreSQL splits several times faster than it parses an array literal.
// No value holds these two characters: the domain's readers replace them, and JSON escapes them.
const SEPARATOR = '\u001E';
const NULL = '\u001F';

/** Builds the statement that inserts or replaces many rows of a generation. `key` is the rest of the primary key. */
export function upserter<Row>(
  table: string,
  key: string,
  columns: Columns<Row>,
): (manager: EntityManager, generation: Generation, rows: Row[]) => Promise<void> {
  const names = Object.keys(columns);
  const definitions = Object.entries(columns);
  const values = definitions.map(([name, [type]]) =>
    type === 'time' ? `to_timestamp(${name}::float8 / 1000)` : `${name}::${type}`,
  );
  // Each text begins with a separator, since an empty one would split into no value at all.
  const lists = names.map((_, index) => `string_to_array($${index + 3}, chr(30), chr(31))`);
  const statement = `
    INSERT INTO ${table} (generation, cluster, ${names.join(', ')})
    SELECT $1::integer, $2::text, ${values.join(', ')}
    FROM unnest(${lists.join(', ')}) WITH ORDINALITY AS given (${names.join(', ')}, place) WHERE place > 1
    ON CONFLICT (generation, ${key}) DO UPDATE SET ${names.map((name) => `${name} = excluded.${name}`).join(', ')}`;
  return async (manager, generation, rows) => {
    if (rows.length === 0) return;
    const joined = definitions.map(([, [, valueOf]]) =>
      rows.map((row) => `${SEPARATOR}${valueOf(row) ?? NULL}`).join(''),
    );
    await manager.query(statement, [generation.id, generation.cluster, ...joined]);
  };
}
