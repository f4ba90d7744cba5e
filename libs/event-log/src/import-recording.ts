import type { EntityManager } from 'typeorm';
import { isReduced } from '#domain/kubernetes/keep';
import { recordingWatermark, type EntryDraft } from '#domain/log/entry';
import { iso } from '#domain/time';
import { extendChain, type StampedDraft } from './append.js';
import { inBatches, type Source } from './batches.js';
import { asImporter, type Imported } from './importing.js';
import { prunedBefore } from './prune.js';
import { LogRefusal } from './refusal.js';
import { columnText, milliseconds } from './sql.js';

const DRAFTS_PER_BATCH = 1000;

/** A draft came before an earlier one. Nothing was imported: sort the drafts and begin again. */
export class UnsortedRecording extends Error {}

/**
 * Appends a recording, all of it or nothing, and creates the cluster if need be. The drafts come in order of time, and
 * an array is sorted first. What the log already holds is skipped, so a repeat changes nothing.
 */
export function importRecording(manager: EntityManager, name: string, drafts: Source<StampedDraft>): Promise<Imported> {
  const sorted = Array.isArray(drafts)
    ? (drafts as StampedDraft[]).toSorted((a, b) => a.observedAt - b.observedAt)
    : drafts;
  return asImporter(manager, name, async (transaction, { headAt }) => {
    const imported = { appended: 0, skipped: 0 };
    let lastAt: number | undefined;
    for await (const batch of inBatches(sorted, DRAFTS_PER_BATCH)) {
      for (const { observedAt } of batch) {
        if (observedAt < (lastAt ?? observedAt)) throw new UnsortedRecording();
        lastAt = observedAt;
      }
      // These two speak of the log that they were exported from.
      const wanted = batch.filter(({ type }) => type !== 'PRUNED' && type !== 'RETIRED');
      const fresh = headAt === null ? wanted : await notYetLogged(transaction, name, wanted, headAt);
      const stamped = fresh.map((draft) => ({ watermark: recordingWatermark(draft.observedAt), ...draft }));
      const { count } = await extendChain(transaction, name, stamped);
      imported.appended += count;
      imported.skipped += batch.length - count;
    }
    await extendChain(transaction, name, [], lastAt);
    return imported;
  });
}

/** The drafts that continue the log. One that falls before its end must be in it already. */
async function notYetLogged(
  manager: EntityManager,
  cluster: string,
  drafts: StampedDraft[],
  headAt: number,
): Promise<StampedDraft[]> {
  const overlap = drafts.filter((draft) => draft.observedAt <= headAt);
  if (overlap.length === 0) return drafts;
  const logged = await manager.query<Omit<EntryDraft, 'object'>[]>(
    `SELECT uid, type, resource_version AS "resourceVersion", ${milliseconds('observed_at')} AS "observedAt"
     FROM event_log WHERE uid = ANY ($2) AND cluster || '' = $1`,
    [cluster, overlap.map((draft) => columnText(draft.uid))],
  );
  const versions = new Set(logged.map(versionOf));
  const uids = new Set(logged.map((entry) => entry.uid));
  const cutoff = (await prunedBefore(manager, cluster)) ?? 0;
  return drafts.filter((draft) => {
    if (draft.observedAt > headAt) return true;
    if (draft.observedAt <= cutoff || versions.has(versionOf(draft))) return false;
    if (draft.observedAt === headAt) return true;
    // A version of a Pod that changed nothing was no entry the first time either.
    if (isReduced(draft.kind) && uids.has(columnText(draft.uid))) return false;
    throw new LogRefusal(
      `The recording has a new line from ${iso(draft.observedAt)}, but the log of cluster ${cluster} already runs to ` +
        `${iso(headAt)} and only grows at its end. Import it under another name, or concatenate overlapping ` +
        `recordings and import them at once into a new cluster.`,
    );
  });
}

const versionOf = ({ uid, type, resourceVersion, observedAt }: Omit<EntryDraft, 'object'>): string =>
  JSON.stringify([columnText(uid), type, columnText(resourceVersion), observedAt]);
