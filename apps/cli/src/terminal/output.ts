import { once } from 'node:events';
import type { Cell } from '#domain/csv';
import { harmless, harmlessLines } from './text.js';

/** Waits for a slow reader, so that a long result is not held in memory. */
export async function print(text: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export const printLines = (lines: string[]): Promise<void> => print(lines.map((line) => `${line}\n`).join(''));

/** The escapes that make it harmless are JSON's own, so the value stays the same. */
export const printJson = (value: unknown): Promise<void> => print(`${harmlessLines(JSON.stringify(value, null, 2))}\n`);

export async function printCsv(rows: Cell[][]): Promise<void> {
  const { toCsv } = await import('#domain/csv');
  await print(toCsv(rows.map((row) => row.map((cell) => (typeof cell === 'string' ? harmlessLines(cell) : cell)))));
}

/** A remark beside the result, on standard error. */
export const remark = (text: string): void => console.error(harmless(text));

/** A header and a row for each item. */
export const rowsOf = <Item, Value>(
  columns: Record<string, (item: Item) => Value>,
  items: Item[],
): (Value | string)[][] => [
  Object.keys(columns),
  ...items.map((item) => Object.values(columns).map((cell) => cell(item))),
];

/** The sections that have lines, with a blank line between them. */
export const spaced = (sections: string[][]): string[] =>
  sections.filter((lines) => lines.length > 0).flatMap((lines, at) => (at === 0 ? lines : ['', ...lines]));
