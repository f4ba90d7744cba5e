import { z } from 'zod';
import type { PageRequest } from '#read-model/queries/sql';

const MAX_PAGE_SIZE = 1000;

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

/** A stretch of a list: its items with their sort keys, and where the next stretch begins unless it was the last. */
export interface Batch<Item, Key> {
  items: { item: Item; key: Key }[];
  resume?: Key;
}

/** `rows` are those of a query that asked for one more than `limit`. */
export function batchOf<Item, Key>(
  rows: Item[],
  request: { limit: number },
  keyOf: (row: Item) => Key,
): Batch<Item, Key> {
  const items = rows.map((item) => ({ item, key: keyOf(item) }));
  return { items, resume: rows.length > request.limit ? items.at(-1)?.key : undefined };
}

/** After this long, a page that has found few items is sent short, with a cursor that goes on from there. */
const SEARCH_TIME = 500;
const SEARCH_BATCH = 200;

interface Keyset<Key> {
  parameters: { limit: z.ZodType<number>; cursor: z.ZodType<Key | undefined> };
  /** `rows` are those of a query that asked for one more than `limit`. */
  page<Row>(rows: Row[], limit: number, keyOf: (row: Row) => Key): Page<Row>;
  /** Fills a page with the items that `keep` admits, reading on for as long as that is quick. */
  collect<Item>(
    request: PageRequest<Key>,
    keep: (item: Item) => boolean,
    read: (request: PageRequest<Key>) => Promise<Batch<Item, Key>>,
  ): Promise<Page<Item>>;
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
  const cursor = (position: Key | undefined): string | null =>
    position === undefined ? null : Buffer.from(JSON.stringify([list, position])).toString('base64url');
  const page: Keyset<Key>['page'] = (rows, size, keyOf) => {
    const last = rows.length > size ? rows[size - 1] : undefined;
    return { items: rows.slice(0, size), next: last === undefined ? null : cursor(keyOf(last)) };
  };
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
    page,
    async collect(request, keep, read) {
      const deadline = performance.now() + SEARCH_TIME;
      let batch = await read(request);
      const kept = batch.items.filter(({ item }) => keep(item));
      while (kept.length <= request.limit && batch.resume !== undefined && performance.now() < deadline) {
        batch = await read({ limit: Math.max(request.limit - kept.length, SEARCH_BATCH), cursor: batch.resume });
        kept.push(...batch.items.filter(({ item }) => keep(item)));
      }
      const { items, next } = page(kept, request.limit, (row) => row.key);
      return { items: items.map(({ item }) => item), next: next ?? cursor(batch.resume) };
    },
  };
}
