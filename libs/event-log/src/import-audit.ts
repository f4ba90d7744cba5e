import type { EntityManager } from 'typeorm';
import type { AuditRecord } from '#domain/log/entry';
import { drainInbox, postToInbox } from './audit-inbox.js';
import { inBatches, type Source } from './batches.js';
import { clockOf, ensureCluster, requireCluster } from './clusters.js';
import { acquireLease, releaseLease } from './leases.js';
import { LogRefusal } from './refusal.js';

const RECORDS_PER_BATCH = 1000;

/** Puts all of the records in the cluster's inbox, or none, and returns their number. */
export function importAudit(manager: EntityManager, name: string, records: Source<AuditRecord>): Promise<number> {
  return manager.transaction(async (transaction) => {
    const { retiredAt } = await ensureCluster(transaction, name, 'import');
    if (retiredAt !== null)
      throw new LogRefusal(`Cluster ${name} is retired. Run "voltrail retire ${name} --undo" first.`);
    let count = 0;
    for await (const batch of inBatches(records, RECORDS_PER_BATCH)) {
      await postToInbox(transaction, name, batch);
      count += batch.length;
    }
    return count;
  });
}

/**
 * Drains the inbox of a cluster that nobody watches, and returns how many records were new. Null where they must
 * wait: for the watcher, or for the first recording, whose times an earlier entry would push forward.
 */
export async function drainUnwatched(manager: EntityManager, name: string, now: number): Promise<number | null> {
  for (let appended = 0; ;) {
    const drained = await manager.transaction(async (transaction) => {
      const cluster = await requireCluster(transaction, name);
      const lease =
        cluster.source === 'import' && cluster.headSeq > 0 && (await acquireLease(transaction, name, 'watch'));
      if (!lease) return null;
      const result = await drainInbox(transaction, lease, clockOf(cluster, now));
      await releaseLease(transaction, lease);
      return result;
    });
    if (!drained) return null;
    appended += drained.appended;
    if (!drained.more) return appended;
  }
}

export async function unwatchedWithAuditWaiting(manager: EntityManager): Promise<string[]> {
  const rows = await manager.query<{ name: string }[]>(
    `SELECT name FROM clusters WHERE source = 'import' AND EXISTS (SELECT FROM audit_inbox WHERE cluster = name)`,
  );
  return rows.map((row) => row.name);
}
