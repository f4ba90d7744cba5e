import { setTimeout as sleep } from 'node:timers/promises';
import type { EntityManager } from 'typeorm';
import type { ExpiringEntry, Spared } from '#domain/log/retention';
import { expiredEntries } from '#event-log/expired';
import { acquireLease, releaseLease } from '#event-log/leases';
import { prunedBefore, removeEntries } from '#event-log/prune';
import { seqAt } from '#event-log/read';
import { EXPIRING_TABLES, foldedThrough, pruneRows, sparedAt } from '#read-model/prune';

const ENTRIES_PER_CHUNK = 10_000;
const FOLD_BUSY_PAUSE = 50;
const FOLD_BUSY_ATTEMPTS = 600;

export interface Pruned {
  entries: number;
  /** False where a fold that is behind, a reader of the whole log or a shutdown put the rest off. */
  complete: boolean;
}

interface Plan {
  cluster: string;
  cutoff: number;
  throughSeq: number;
  spared: Spared;
  signal?: AbortSignal;
}

/** Removes from log and read model what was over by `cutoff`, in chunks that each leave both consistent. */
export async function pruneCluster(
  manager: EntityManager,
  cluster: string,
  cutoff: number,
  signal?: AbortSignal,
): Promise<Pruned> {
  const throughSeq = await seqAt(manager, cluster, cutoff);
  if (throughSeq === 0) return { entries: 0, complete: true };
  // Only the fold knows what must be spared.
  if ((await foldedThrough(manager, cluster)) < throughSeq) return { entries: 0, complete: false };
  const plan = { cluster, cutoff, throughSeq, spared: await sparedAt(manager, cluster, cutoff), signal };
  const { entries, complete } = await pruneLog(manager, plan);
  return { entries, complete: complete && (await pruneReadModel(manager, plan)) };
}

/**
 * For a read model that was folded from a pruned log. Before the cutoff that holds only scraps, from which the fold
 * concludes things that never were, such as a class that was missing until its last edit.
 */
export async function trimToLog(manager: EntityManager, cluster: string): Promise<void> {
  const cutoff = await prunedBefore(manager, cluster);
  if (cutoff !== null)
    await pruneReadModel(manager, { cluster, cutoff, spared: await sparedAt(manager, cluster, cutoff) });
}

async function pruneLog(
  manager: EntityManager,
  { cluster, cutoff, throughSeq, spared, signal }: Plan,
): Promise<Pruned> {
  const isStillSafe = async (transaction: EntityManager): Promise<boolean> =>
    (await foldedThrough(transaction, cluster)) >= throughSeq;
  let entries = 0;
  let chunk: ExpiringEntry[] = [];
  const remove = async (): Promise<boolean> => {
    const seqs = chunk.map((entry) => entry.seq);
    chunk = [];
    const removed = await removeEntries(manager, cluster, { seqs, before: cutoff, now: Date.now(), isStillSafe });
    if (removed) entries += seqs.length;
    return removed;
  };
  for await (const page of expiredEntries(manager, cluster, throughSeq, spared)) {
    chunk.push(...page);
    if (signal?.aborted || (chunk.length >= ENTRIES_PER_CHUNK && !(await remove())))
      return { entries, complete: false };
  }
  // Removing nothing but the record of a pruning would only call for another such record.
  const complete = chunk.every((entry) => entry.type === 'PRUNED') || (await remove());
  return { entries, complete };
}

async function pruneReadModel(
  manager: EntityManager,
  { cluster, cutoff, spared, signal }: Omit<Plan, 'throughSeq'>,
): Promise<boolean> {
  for (const table of EXPIRING_TABLES) {
    for (let more: boolean | null = true; more;) {
      more = await asFold(manager, cluster, signal, (transaction) =>
        pruneRows(transaction, cluster, table, cutoff, spared),
      );
      if (more === null) return false;
    }
  }
  return true;
}

/** Runs `work` between two batches of the fold. Null if no turn came. */
async function asFold(
  manager: EntityManager,
  cluster: string,
  signal: AbortSignal | undefined,
  work: (transaction: EntityManager) => Promise<boolean>,
): Promise<boolean | null> {
  for (let attempt = 0; attempt < FOLD_BUSY_ATTEMPTS && !signal?.aborted; attempt++) {
    const result = await manager.transaction(async (transaction) => {
      const lease = await acquireLease(transaction, cluster, 'fold');
      if (!lease) return null;
      const done = await work(transaction);
      await releaseLease(transaction, lease);
      return done;
    });
    if (result !== null) return result;
    await sleep(FOLD_BUSY_PAUSE);
  }
  return null;
}
