import { hash } from 'node:crypto';
import type { Entry } from '#domain/log/entry';

/** What the first entry has in the place of a previous hash. */
export const GENESIS = '0'.repeat(64);

export type EntryHeader = Omit<Entry, 'object'>;

/** An entry as it is hashed, stored and exported: its object is text, never to be written anew. */
export interface StoredEntry extends EntryHeader {
  text: string;
  hash: string;
}

/** The stored format: a change here breaks every existing log and export. */
export function hashEntry(previousHash: string, cluster: string, entry: EntryHeader, text: string): string {
  const columns = JSON.stringify([
    cluster,
    entry.seq,
    entry.observedAt,
    entry.watermark,
    entry.type,
    entry.origin,
    entry.kind,
    entry.namespace,
    entry.name,
    entry.uid,
    entry.resourceVersion,
  ]);
  return hash('sha256', `${previousHash}\n${columns}\n${text}`);
}
