import type { EntityManager } from 'typeorm';
import type { Link } from '#event-log/chain';
import { listClusters, requireCluster } from '#event-log/clusters';
import type { Cluster } from '#event-log/entities';
import { readLinks } from '#event-log/read-links';
import { LogRefusal } from '#event-log/refusal';
import { InputError } from '#kube/input/input-error';
import { UserError } from '#platform/errors';
import { startProgress } from '../progress.js';

export function asUserError(error: unknown): never {
  throw error instanceof LogRefusal || error instanceof InputError ? new UserError(error.message) : error;
}

/** The named cluster, or the only one. */
export async function chosenCluster(manager: EntityManager, name: string | undefined): Promise<Cluster> {
  if (name !== undefined) return requireCluster(manager, name);
  const clusters = await listClusters(manager);
  if (clusters[0] && clusters.length === 1) return clusters[0];
  throw new UserError(
    clusters.length === 0
      ? 'This database holds no cluster yet. Check --data-dir or DATABASE_URL.'
      : `Choose a cluster with --cluster: ${clusters.map((cluster) => cluster.name).join(', ')}.`,
  );
}

export async function* linksWithProgress(manager: EntityManager, cluster: Cluster, verb: string): AsyncGenerator<Link> {
  const progress = startProgress(`${verb} ${cluster.name}`);
  try {
    for await (const link of readLinks(manager, cluster.name)) {
      if ('entry' in link) progress.update(link.entry.seq, cluster.headSeq);
      yield link;
    }
  } finally {
    progress.done();
  }
}
