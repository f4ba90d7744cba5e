import type { Logger } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { record, text } from '#domain/kubernetes/fields';
import { SHORT_PATIENCE } from '#kube/client/collection';
import type { KubeConnection } from '#kube/client/connection';
import { failedWith, KubeError } from '#kube/client/kube-error';
import type { WatchOptions } from './watch-options.js';
import type { WatcherMetrics } from './watcher-metrics.js';

/** A cluster to record, and what recording it takes. */
export interface Target {
  cluster: string;
  connection: KubeConnection;
  options: WatchOptions;
  manager: EntityManager;
  metrics: WatcherMetrics;
  logger: Logger;
  wakeFold(): void;
}

/** The uid of `kube-system`, or null where that may not be read. `pinned` is the uid that the log knows. */
export async function readClusterUid(
  connection: KubeConnection,
  pinned: string | null,
  signal: AbortSignal,
): Promise<string | null> {
  try {
    const namespace = await connection.get('/api/v1/namespaces/kube-system', { signal, patience: SHORT_PATIENCE });
    return text(record(namespace.metadata).uid) ?? null;
  } catch (error) {
    if (!failedWith(error, 'forbidden', 'missing')) throw error;
    if (error.failure === 'forbidden' || pinned === null) return null;
    // A new cluster answers for a moment before it has the namespace, and its empty lists are no deletions.
    throw new KubeError('server', "The API server has no kube-system namespace. Check the kubeconfig's server.");
  }
}
