import { CLAIM, VOLUME } from '../kubernetes/objects.js';
import type { Entry } from './entry.js';

export type ExpiringEntry = Omit<Entry, 'object'>;

/** What retention leaves whole, because an operation or anomaly that it concerns is not over or spans the cutoff. */
export interface Spared {
  uids: ReadonlySet<string>;
  /** `kind/namespace/name` of the claims and volumes among them, for audit entries that have no uid. */
  names: ReadonlySet<string>;
  /** When the oldest of those operations and anomalies began. */
  since: number | null;
}

/** The seqs of the entries that say how things stood at the cutoff. */
export interface Boundary {
  lastVersions: readonly number[];
  coverage: readonly number[];
  replacedAt: number;
}

/** Tells which entries from before the cutoff may go. */
export function expiryTest(boundary: Boundary, spared: Spared): (entry: ExpiringEntry) => boolean {
  const standing = new Set([...boundary.lastVersions, ...boundary.coverage]);
  return ({ seq, type, kind, namespace, name, uid, observedAt }) => {
    switch (type) {
      case 'ADDED':
      case 'MODIFIED':
        return !spared.uids.has(uid) && (!standing.has(seq) || seq < boundary.replacedAt);
      case 'DELETED':
        return !spared.uids.has(uid);
      case 'AUDIT':
        return !spared.names.has(`${kind}/${namespace ?? ''}/${name}`);
      case 'COVERAGE':
        return !standing.has(seq);
      case 'INTERRUPTION':
        return (kind !== CLAIM && kind !== VOLUME) || observedAt < (spared.since ?? Infinity);
      case 'PRUNED':
        return true;
      case 'REPLACED':
      case 'RETIRED':
        return false;
    }
  };
}
