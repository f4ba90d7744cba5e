import type { EntityManager } from 'typeorm';
import { text } from '#domain/kubernetes/fields';
import { CLUSTER_NAME_RULE, isClusterName } from '#domain/log/cluster-name';
import { statementDraft } from '#domain/log/drafts';
import { iso } from '#domain/time';
import { extendChain } from './append.js';
import { dropCursors } from './cursors.js';
import { Cluster } from './entities.js';
import { LEASE_ROLES, renewLease, revokeLease, type Lease } from './leases.js';
import { LogRefusal } from './refusal.js';
import { atomically } from './transaction.js';

export const findCluster = (manager: EntityManager, name: string): Promise<Cluster | null> =>
  manager.getRepository(Cluster).findOneBy({ name });

export const listClusters = (manager: EntityManager): Promise<Cluster[]> =>
  manager.getRepository(Cluster).find({ order: { name: 'ASC' } });

/** Throws a `LogRefusal` that lists the clusters that there are. */
export async function requireCluster(manager: EntityManager, name: string): Promise<Cluster> {
  const cluster = await findCluster(manager, name);
  if (cluster) return cluster;
  const names = (await listClusters(manager)).map((other) => other.name);
  throw new LogRefusal(
    `There is no cluster ${JSON.stringify(name)}. This database has: ${names.join(', ') || 'none'}.`,
  );
}

/** Creates the cluster and its leases unless they exist. An existing one is returned as it is. */
export async function ensureCluster(manager: EntityManager, name: string, source: Cluster['source']): Promise<Cluster> {
  if (!isClusterName(name)) {
    throw new LogRefusal(`${JSON.stringify(name)} cannot name a cluster: use ${CLUSTER_NAME_RULE}.`);
  }
  // Looking first avoids waiting for whoever is updating the row, who may be frozen.
  const existing = await findCluster(manager, name);
  if (existing) return existing;
  await manager.query(
    `WITH created AS (INSERT INTO clusters (name, source) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING name)
     INSERT INTO leases (cluster, role) SELECT name, unnest($3::text[]) FROM created`,
    [name, source, LEASE_ROLES],
  );
  return requireCluster(manager, name);
}

export interface WatchedCluster {
  /** The uid of `kube-system`; null where that may not be read. */
  uid: string | null;
  context: string | null;
}

/**
 * Marks the cluster as watched and pins its name to the uid. Another uid than before is recorded as a replacement, and
 * the cursors are dropped. Returns whether that happened.
 */
export function beginWatching(
  manager: EntityManager,
  lease: Lease,
  { uid, context }: WatchedCluster,
  now: number,
): Promise<{ replaced: boolean }> {
  return atomically(manager, async (transaction) => {
    await renewLease(transaction, lease);
    const { name, uid: previousUid } = await requireCluster(transaction, lease.cluster);
    await transaction.getRepository(Cluster).update({ name }, { source: 'watch', context, uid: uid ?? previousUid });
    if (uid === null || previousUid === null || uid === previousUid) return { replaced: false };
    await dropCursors(transaction, name);
    await extendChain(transaction, name, [statementDraft('REPLACED', now, { previousUid, uid })]);
    return { replaced: true };
  });
}

export function reportStatus(
  manager: EntityManager,
  lease: Lease,
  status: string,
  lastError: string | null,
): Promise<void> {
  return atomically(manager, async (transaction) => {
    await renewLease(transaction, lease);
    await transaction
      .getRepository(Cluster)
      .update({ name: lease.cluster }, { status, lastError: text(lastError) ?? null });
  });
}

/**
 * The time for an entry that no watch observed. An imported cluster's clock stands at the end of its recording, or the
 * next recording could not follow.
 */
export const clockOf = (cluster: Cluster, now: number): number =>
  cluster.source === 'import' ? (cluster.headAt ?? now) : now;

/** Retires a cluster or takes it back into service, on record. False if it already was so. */
export function setRetired(manager: EntityManager, name: string, retired: boolean, now: number): Promise<boolean> {
  return atomically(manager, async (transaction) => {
    if (retired) await revokeLease(transaction, name, 'watch');
    const cluster = await requireCluster(transaction, name);
    if ((cluster.retiredAt !== null) === retired) return false;
    await extendChain(transaction, name, [statementDraft('RETIRED', clockOf(cluster, now), { retired, at: iso(now) })]);
    await transaction.getRepository(Cluster).update({ name }, { retiredAt: retired ? now : null });
    return true;
  });
}
