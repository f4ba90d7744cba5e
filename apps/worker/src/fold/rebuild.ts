import { setTimeout as sleep } from 'node:timers/promises';
import type { DataSource, EntityManager } from 'typeorm';
import { contextOf } from '#domain/log/cluster-name';
import { requireCluster } from '#event-log/clusters';
import { postponePruning } from '#event-log/prune';
import { UserError } from '#platform/errors';
import {
  activateGeneration,
  activeGeneration,
  createGeneration,
  discardInactiveGenerations,
  lockGeneration,
  type Generation,
} from '#read-model/writes/generations';
import { trimToLog } from '../retention/prune-cluster.js';
import { LEASE_RETRY_MS, withFoldLease, type FoldOptions } from './advance.js';
import { foldBatch, hasReached, storedRules, type Goal } from './batch.js';
import { catchUp } from './catch-up.js';

/**
 * Folds a cluster's whole log into a new generation, while the old one goes on serving and alerting, and switches over
 * at the very entry that the old one has reached. So it announces nothing again, and skips no announcement either.
 */
export async function rebuild(
  dataSource: DataSource,
  name: string,
  options: FoldOptions & { onProgress?: (seq: number, total: number) => void } = {},
): Promise<void> {
  const cluster = await requireCluster(dataSource.manager, name);
  const rules = options.rules ?? storedRules(await activeGeneration(dataSource.manager, name));
  const discardOthers = (): Promise<void> =>
    dataSource.transaction((manager) => discardInactiveGenerations(manager, name));
  await discardOthers();
  const { id } = await createGeneration(dataSource.manager, name, false);
  await postponePruning(dataSource.manager, name);

  /** The new generation, once it has reached the old one. */
  async function step(manager: EntityManager): Promise<Generation | undefined> {
    const building = await lockGeneration(manager, id);
    if (!building) throw new UserError(`Another rebuild of ${name} has started, and takes the place of this one.`);
    const old = await activeGeneration(manager, name);
    const goal: Goal = { seq: old?.checkpoint ?? 0, watermark: old?.watermark ?? null };
    const { generation } = await foldBatch(manager, building, {
      goal,
      rules,
      context: contextOf(cluster),
      batchSize: options.batchSize,
    });
    options.onProgress?.(generation.checkpoint, cluster.headSeq);
    return hasReached(generation, goal) ? generation : undefined;
  }

  async function switchOver(manager: EntityManager): Promise<boolean> {
    const generation = await step(manager);
    if (generation) await activateGeneration(manager, generation);
    return generation !== undefined;
  }

  for (;;) {
    if (!(await dataSource.transaction(step))) continue;
    if (await withFoldLease(dataSource, name, switchOver)) break;
    await sleep(LEASE_RETRY_MS);
  }
  await catchUp(dataSource, name, rules, options);
  await discardOthers();
  await trimToLog(dataSource.manager, name);
}
