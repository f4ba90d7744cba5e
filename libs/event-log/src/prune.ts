import type { EntityManager } from 'typeorm';
import { record } from '#domain/kubernetes/fields';
import { statementDraft } from '#domain/log/drafts';
import { iso, SECOND } from '#domain/time';
import { extendChain } from './append.js';
import type { Pruning } from './chain.js';
import { clockOf, requireCluster } from './clusters.js';
import { acquireLease, releaseLease } from './leases.js';
import { limitIdleTime } from './transaction.js';

const POSTPONEMENT = 60 * SECOND;
const READ_ONLY = ['42501', '25006'];

/**
 * Waits for a pruning that is under way and holds off the next, for those who read a whole log. False where the role or
 * the server may not write. Call it outside a transaction.
 */
export async function postponePruning(manager: EntityManager, cluster: string, by = POSTPONEMENT): Promise<boolean> {
  try {
    await manager.query(
      `UPDATE leases SET expires_at = clock_timestamp() + $2 * interval '1 ms' WHERE cluster = $1 AND role = 'prune'`,
      [cluster, by],
    );
    return true;
  } catch (error) {
    if (READ_ONLY.includes(record(error).code as string)) return false;
    throw error;
  }
}

export interface Removal {
  seqs: readonly number[];
  before: number;
  now: number;
  /** Asked once no other pruning or reader can come between. */
  isStillSafe(manager: EntityManager): Promise<boolean>;
}

/** Removes entries and puts that on record, in one transaction. False, having done nothing, if it must wait. */
export function removeEntries(manager: EntityManager, cluster: string, removal: Removal): Promise<boolean> {
  return manager.transaction(async (transaction) => {
    await limitIdleTime(transaction);
    const lease = await acquireLease(transaction, cluster, 'prune');
    if (!lease) return false;
    const isSafe = await removal.isStillSafe(transaction);
    if (isSafe) await removeOnRecord(transaction, cluster, removal);
    await releaseLease(transaction, lease);
    return isSafe;
  });
}

async function removeOnRecord(manager: EntityManager, cluster: string, { seqs, before, now }: Removal): Promise<void> {
  const [outcome] = await manager.query<[Pick<Pruning, 'removed'>]>(
    `SELECT event_log_prune($1, $2)::float8 AS removed`,
    [cluster, seqs],
  );
  if (outcome.removed === 0) return;
  const [ranges] = await manager.query<[Pick<Pruning, 'removedInAll' | 'rangesDigest'>]>(
    `SELECT sum(last_seq - first_seq + 1)::float8 AS "removedInAll", encode(sha256(convert_to(string_agg(
       concat_ws(' ', first_seq, last_seq, encode(previous_hash, 'hex'), encode(last_hash, 'hex')) || chr(10),
       '' ORDER BY first_seq), 'UTF8')), 'hex') AS "rangesDigest"
     FROM pruned_ranges WHERE cluster = $1`,
    [cluster],
  );
  const pruning: Pruning = { at: iso(now), before: iso(before), ...outcome, ...ranges };
  const observedAt = clockOf(await requireCluster(manager, cluster), now);
  await extendChain(manager, cluster, [statementDraft('PRUNED', observedAt, pruning)]);
}

/** The cutoff of the cluster's last pruning: history is whole only after it. */
export async function prunedBefore(manager: EntityManager, cluster: string): Promise<number | null> {
  const [last] = await manager.query<{ object: Pruning }[]>(
    `SELECT object FROM event_log WHERE cluster = $1 AND type = 'PRUNED' ORDER BY seq DESC LIMIT 1`,
    [cluster],
  );
  return last ? Date.parse(last.object.before) : null;
}
