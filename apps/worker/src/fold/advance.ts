import type { DataSource, EntityManager } from 'typeorm';
import type { RuleSettings } from '#domain/anomalies/settings';
import type { Transition } from '#domain/fold/facts';
import { contextOf } from '#domain/log/cluster-name';
import { requireCluster } from '#event-log/clusters';
import type { Cluster } from '#event-log/entities';
import { acquireLease, releaseLease } from '#event-log/leases';
import { activeGeneration, createGeneration, type Generation } from '#read-model/writes/generations';
import { foldBatch, hasReached, storedRules, type Batch, type Goal } from './batch.js';

export const LEASE_RETRY_MS = 50;

export interface FoldOptions {
  /** By default, those that the cluster was last folded with. */
  rules?: RuleSettings;
  /** Is given the anomalies that a live cluster opens and resolves, in the transaction that stores them. */
  announce?: (manager: EntityManager, transitions: Transition[]) => Promise<void>;
  batchSize?: number;
}

export const headOf = ({ headSeq, watermark }: Cluster): Goal => ({ seq: headSeq, watermark });

/** Runs `work` in a transaction that holds the cluster's fold lease, or gives undefined while another has it. */
export function withFoldLease<T>(
  dataSource: DataSource,
  cluster: string,
  work: (manager: EntityManager) => Promise<T>,
): Promise<T | undefined> {
  return dataSource.transaction(async (manager) => {
    const lease = await acquireLease(manager, cluster, 'fold');
    if (!lease) return undefined;
    const result = await work(manager);
    await releaseLease(manager, lease);
    return result;
  });
}

/** Folds one batch into the generation that readers see. Undefined while another process is doing so. */
export function advance(
  dataSource: DataSource,
  name: string,
  options: FoldOptions,
): Promise<(Batch & { done: boolean }) | undefined> {
  return withFoldLease(dataSource, name, async (manager) => {
    const cluster = await requireCluster(manager, name);
    const generation = (await activeGeneration(manager, name)) ?? (await createGeneration(manager, name, true));
    const isHistory = generation.checkpoint < cluster.importedThrough;
    const batch = await foldBatch(manager, generation, {
      goal: isHistory ? endOfImport(cluster, generation) : headOf(cluster),
      rules: options.rules ?? storedRules(generation),
      context: contextOf(cluster),
      batchSize: options.batchSize,
    });
    const isLive = cluster.source === 'watch' && cluster.retiredAt === null && !isHistory;
    if (isLive && batch.transitions.length > 0) await options.announce?.(manager, batch.transitions);
    return { ...batch, done: hasReached(batch.generation, headOf(cluster)) };
  });
}

/** Imported entries get batches of their own, since they are history and announce nothing. */
const endOfImport = (cluster: Cluster, { watermark }: Generation): Goal =>
  cluster.headSeq === cluster.importedThrough ? headOf(cluster) : { seq: cluster.importedThrough, watermark };
