import { z } from 'zod';

export const MAX_PAGE_SIZE = 1000;

const LIMIT_HINT = `must be a whole number from 1 to ${MAX_PAGE_SIZE}`;
const limit = z.coerce.number(LIMIT_HINT).int(LIMIT_HINT).min(1, LIMIT_HINT).max(MAX_PAGE_SIZE, LIMIT_HINT);

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export const pageOf = <Item>(item: z.ZodType<Item>, id: string): z.ZodType<Page<Item>> =>
  z
    .object({
      items: z.array(item),
      next: z.string().nullable().describe('The `cursor` for the next page, or null on the last'),
    })
    .meta({ id });

/** A text in a sort key. */
export const keyText = z.string().refine((value) => !value.includes('\0'));

interface Keyset<Key> {
  parameters: { limit: z.ZodType<number>; cursor: z.ZodType<Key | undefined> };
  cursor(key: Key): string;
  /** `rows` are those of a query that asked for one more than `limit`. */
  page<Row>(rows: Row[], limit: number, keyOf: (row: Row) => Key): Page<Row>;
}

function decode(cursor: string): unknown {
  try {
    return JSON.parse(Buffer.from(cursor, 'base64url').toString());
  } catch {
    return undefined;
  }
}

/** Paging by sort key. A cursor holds the list's name and a position, and grants nothing: the scope applies anew. */
export function keyset<Key>(list: string, key: z.ZodType<Key>): Keyset<Key> {
  const content = z.tuple([z.literal(list), key]);
  const cursor = (position: Key): string => Buffer.from(JSON.stringify([list, position])).toString('base64url');
  return {
    parameters: {
      limit: limit.default(100),
      cursor: z
        .string('must be given once')
        .transform((value, context) => {
          const decoded = content.safeParse(decode(value));
          if (value !== '' && !decoded.success) context.addIssue('is not from this list; pass `next` unchanged');
          return decoded.data?.[1];
        })
        .optional()
        .describe('The `next` of the page before'),
    },
    cursor,
    page(rows, size, keyOf) {
      const last = rows.length > size ? rows[size - 1] : undefined;
      return { items: rows.slice(0, size), next: last === undefined ? null : cursor(keyOf(last)) };
    },
  };
}
