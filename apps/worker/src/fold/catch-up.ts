import { setTimeout as sleep } from 'node:timers/promises';
import type { DataSource } from 'typeorm';
import type { RuleSettings } from '#domain/anomalies/settings';
import { requireCluster } from '#event-log/clusters';
import { activeGeneration } from '#read-model/writes/generations';
import { advance, headOf, LEASE_RETRY_MS, type FoldOptions } from './advance.js';
import { hasReached } from './batch.js';

/** Returns once the read model holds what the log holds now, whether this process folded it or a worker did. */
export async function catchUp(
  dataSource: DataSource,
  cluster: string,
  rules?: RuleSettings,
  options: Omit<FoldOptions, 'rules'> & { onProgress?: (seq: number, total: number) => void } = {},
): Promise<void> {
  const goal = headOf(await requireCluster(dataSource.manager, cluster));
  for (;;) {
    const batch = await advance(dataSource, cluster, { ...options, rules });
    const generation = batch?.generation ?? (await activeGeneration(dataSource.manager, cluster));
    if (generation && hasReached(generation, goal)) return;
    options.onProgress?.(generation?.checkpoint ?? 0, goal.seq);
    if (!batch) await sleep(LEASE_RETRY_MS);
  }
}
