import { SECOND } from '#domain/time';
import type { Cluster } from '#event-log/entities';
import { offerToWatch, watchLeaseExpiry } from '#event-log/standbys';
import { readClusterUid, type Target } from '../target.js';

const IDENTIFY_EVERY = 10 * SECOND;

/** Waits for another process's lease, and finds out whether the two of them mean the same cluster. */
export class Standby {
  private uid: string | null = null;
  private identifiedAt = 0;
  private expiryAtMismatch?: number;
  /** The uid of another live cluster that has the name. */
  private rival: string | null = null;

  constructor(private readonly target: Target) {}

  /** It stays so when the other watcher stops, or a restart of that one would pass for a replacement. */
  hasRival({ uid }: Cluster): boolean {
    return this.rival !== null && this.rival === uid;
  }

  async poll(row: Cluster, load: number, signal: AbortSignal): Promise<void> {
    const { cluster, connection, manager } = this.target;
    if (!this.matches(row) || Date.now() >= this.identifiedAt + IDENTIFY_EVERY) {
      this.uid = await readClusterUid(connection, row.uid, signal);
      this.identifiedAt = Date.now();
    }
    if (this.matches(row)) {
      this.expiryAtMismatch = undefined;
      return offerToWatch(manager, cluster, load);
    }
    // The other cluster is live if its watcher is: it renews its lease, and reports no failure.
    const expiry = await watchLeaseExpiry(manager, cluster);
    this.expiryAtMismatch ??= expiry;
    if (expiry > this.expiryAtMismatch && (row.status === 'watching' || row.status === 'listing')) this.rival = row.uid;
  }

  private matches({ uid }: Cluster): boolean {
    return this.identifiedAt > 0 && (uid === null || this.uid === null || uid === this.uid);
  }
}
