import { keep } from '#domain/kubernetes/keep';
import { KINDS, type KubeObject } from '#domain/kubernetes/objects';
import type { Coverage } from '#domain/log/entry';
import { Collection, selectionsOf, type NamespaceScope, type Selection } from './collection.js';
import type { KubeConnection } from './connection.js';
import { failedWith } from './kube-error.js';

export interface Snapshot {
  /** In the form that `keep` gives. */
  objects: KubeObject[];
  /** In order: the latest statement that applies holds. */
  coverage: Coverage[];
}

/** Lists every kind once. One that the server lacks or forbids is skipped, and `coverage` says so. */
export async function listCluster(connection: KubeConnection, scope: NamespaceScope): Promise<Snapshot> {
  const snapshot: Snapshot = { objects: [], coverage: [] };
  for (const kind of KINDS) {
    const selections = selectionsOf(kind, scope);
    if (selections[0]?.namespace !== null) snapshot.coverage.push({ kind, namespace: null, status: 'unwatched' });
    for (const selection of selections) {
      let status: Coverage['status'] = 'covered';
      try {
        for await (const { items } of new Collection(connection, selection).list()) {
          snapshot.objects.push(...items.map((item) => keep(item)).filter((kept) => kept !== null));
        }
      } catch (error) {
        if (!failedWith(error, 'missing', 'forbidden')) throw error;
        status = error.failure === 'missing' ? 'missing' : 'forbidden';
      }
      snapshot.coverage.push(...coverageOf(selection, status));
    }
  }
  return snapshot;
}

/** A statement about all namespaces overrides earlier ones, so the excluded namespaces follow it each time. */
export const coverageOf = (
  { kind, namespace, excludeNamespaces }: Selection,
  status: Coverage['status'],
): Coverage[] => [
  { kind, namespace, status },
  ...excludeNamespaces.map((excluded): Coverage => ({ kind, namespace: excluded, status: 'unwatched' })),
];
