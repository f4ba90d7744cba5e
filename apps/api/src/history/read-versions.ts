import type { EntityManager } from 'typeorm';
import { pairVersions, viewOf, type Version } from '#domain/history/version';
import type { Metadata } from '#domain/kubernetes/metadata';
import type { KubeObject } from '#domain/kubernetes/objects';
import { isChange, type ObjectEntry } from '#domain/log/entry';
import { readEntries, readVersions, type VersionRange } from '#event-log/read';
import type { Stored } from '#read-model/queries/stored';

/** The log's bounds include their end. */
export const lastMomentBefore = (until: number | undefined): number | undefined =>
  until === undefined ? undefined : until - 1;

/** A stretch of the objects' versions, oldest first, each with the one before it even where that lies outside. */
export async function readStretch(
  manager: EntityManager,
  cluster: string,
  uids: readonly string[],
  range: VersionRange,
): Promise<Version[]> {
  if (uids.length === 0) return [];
  const entries = await readVersions(manager, cluster, uids, { ...range, until: lastMomentBefore(range.until) });
  if (range.newestFirst) entries.reverse();
  const predecessors: ObjectEntry[] = [];
  for (const { entry, previous } of pairVersions(entries)) {
    if (previous || entry.type === 'ADDED') continue;
    const before = { beforeSeq: entry.seq, newestFirst: true, limit: 1 };
    predecessors.push(...(await readVersions(manager, cluster, entry.uid, before)));
  }
  return pairVersions(entries, predecessors);
}

export interface State<View> extends Stored<View> {
  object: KubeObject;
}

/** How far back to look for a version that can be understood. */
const MAX_UNREADABLE = 10;

/** The object as it was at a time or, with none, as it is. Undefined where the log holds no version from then. */
export async function stateAt<View extends Metadata>(
  manager: EntityManager,
  stored: Stored<View>,
  read: (object: KubeObject) => View,
  at = Infinity,
): Promise<State<View> | undefined> {
  const { cluster, lastSeq, goneAt } = stored;
  const entries =
    at >= stored.lastSeenAt
      ? await readEntries(manager, cluster, lastSeq - 1, 1, lastSeq)
      : await readVersions(manager, cluster, stored.view.uid, { until: at, newestFirst: true, limit: MAX_UNREADABLE });
  for (const entry of entries.filter(isChange)) {
    const view = viewOf(read, entry);
    if (!view) continue;
    const alive = goneAt === null || at < goneAt;
    const then = { view, object: entry.object, lastSeq: entry.seq, lastSeenAt: entry.observedAt };
    return { ...stored, ...then, ...(alive && { goneAt: null, ending: null }) };
  }
  return undefined;
}
