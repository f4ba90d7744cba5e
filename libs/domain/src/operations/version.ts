import type { Claim } from '../kubernetes/claim.js';
import { record, records, time } from '../kubernetes/fields.js';
import { writerOf } from '../kubernetes/managed-fields.js';
import type { KubeObject } from '../kubernetes/objects.js';
import type { ObjectEntry } from '../log/entry.js';
import { SECOND } from '../time.js';
import type { ClaimHistory, Mark } from './history.js';

/** One entry of a claim, beside the version before it. */
export interface Version {
  cluster: string;
  entry: ObjectEntry;
  claim: Claim;
  previous?: Claim;
  /** When it was written, by the clock that Events use, and like them in whole seconds. */
  clusterTime: number;
}

/** The server writes all of these times in one form, so they compare as text. */
export function newestWrite(object: KubeObject): number | undefined {
  let newest = '';
  for (const entry of records(record(object.metadata).managedFields)) {
    if (typeof entry.time === 'string' && entry.time > newest) newest = entry.time;
  }
  return time(newest);
}

/** A write that only removes a field leaves the times in `managedFields` alone, and is then dated by its arrival. */
export function clusterTimeOf(
  entry: ObjectEntry,
  written: number | undefined,
  before: ClaimHistory['written'],
): number {
  const isOwn = written !== before?.at || entry.observedAt - (before?.seenAt ?? 0) < SECOND;
  return written !== undefined && isOwn ? written : Math.floor(entry.observedAt / SECOND) * SECOND;
}

/** A time from the cluster, as evidence of when something began. It cannot lie after it was seen. */
export const evidenceTime = (at: number | undefined, entry: ObjectEntry): number | undefined =>
  at === undefined ? undefined : Math.min(at, entry.observedAt);

/** When a field was written. The claim's creation dates no resize or modify, so a time that close to it is left out. */
export function writtenAt({ entry, claim }: Version, path: string[]): number | undefined {
  const at = writerOf(entry.object, path)?.at;
  return at !== undefined && at - (claim.createdAt ?? 0) > SECOND ? evidenceTime(at, entry) : undefined;
}

export const markOf = ({ entry }: Version, path: string[], at: number | undefined): Mark => ({
  at,
  seq: entry.seq,
  resourceVersion: entry.resourceVersion || null,
  tool: path.length > 0 ? (writerOf(entry.object, path)?.tool ?? null) : null,
});
