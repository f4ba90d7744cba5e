import { CLAIM } from '#domain/kubernetes/objects';
import type { Coverage } from '#domain/log/entry';
import type { Cursor } from '#event-log/cursors';

/** What is stored beside a stream's resourceVersion. A stream is one kind, in one namespace or in all. */
export interface Progress {
  /** The namespace settings under which the cursor was reached. Under others it is void. */
  scope: string;
  /** What the log last said of the stream; null before its first list. */
  coverage: Coverage['status'] | null;
  /** Every change before this time is in the log, or lies within a recorded lossy interruption. */
  currentTo: number | null;
  /** When the API server last sent something. */
  heardAt: number | null;
  /** When the log was last held against a list. */
  comparedAt: number | null;
}

export type StreamCursor = Cursor<Progress>;

export const streamKey = ({ kind, namespace }: Pick<Cursor, 'kind' | 'namespace'>): string =>
  namespace === null ? kind : `${kind} in ${namespace}`;

export const isSkipped = ({ state }: StreamCursor): boolean => state.coverage !== null && state.coverage !== 'covered';

export const seesNoClaims = (cursors: readonly StreamCursor[]): boolean =>
  cursors.filter(({ kind }) => kind === CLAIM).every(isSkipped);

/** The time up to which every stream that can be read is complete. Without any claims, nothing is. */
export function watermarkOf(cursors: readonly StreamCursor[]): number | null {
  if (seesNoClaims(cursors)) return null;
  const times = cursors.filter((cursor) => !isSkipped(cursor)).map(({ state }) => state.currentTo);
  return times.every((time) => time !== null) ? Math.min(...times) : null;
}

/** Whether one resourceVersion of a kind is older than another; undefined on a server whose versions are no numbers. */
export const isOlder = (version: string, than: string): boolean | undefined =>
  /^\d+$/.test(version) && /^\d+$/.test(than) ? BigInt(version) < BigInt(than) : undefined;
