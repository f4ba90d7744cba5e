import type { EntityManager } from 'typeorm';
import { auditDraft } from '#domain/audit/record';
import type { AuditRecord } from '#domain/log/entry';
import { extendChain } from './append.js';
import { renewLease, type Lease } from './leases.js';
import { atomically } from './transaction.js';

const RECORDS_PER_DRAIN = 1000;

/** Leaves audit records for the cluster's lease holder. Repeats are welcome: the drain drops them. */
export async function postToInbox(
  manager: EntityManager,
  cluster: string,
  records: readonly AuditRecord[],
): Promise<void> {
  if (records.length === 0) return;
  await manager.query(
    `INSERT INTO audit_inbox (cluster, record) SELECT $1, unnest(string_to_array($2, chr(10)))::json`,
    [cluster, records.map((record) => JSON.stringify(record)).join('\n')],
  );
}

export interface Drained {
  appended: number;
  /** Whether to call again at once. */
  more: boolean;
}

/** Moves a batch from the inbox into the log. With an empty inbox it costs one read. Throws `LeaseLost`. */
export async function drainInbox(manager: EntityManager, lease: Lease, now: number): Promise<Drained> {
  const waiting = await manager.query<unknown[]>(`SELECT FROM audit_inbox WHERE cluster = $1 LIMIT 1`, [lease.cluster]);
  if (waiting.length === 0) return { appended: 0, more: false };
  return atomically(manager, async (transaction) => {
    await renewLease(transaction, lease);
    const taken = await transaction.query<{ record: AuditRecord }[]>(
      `WITH taken AS (
         DELETE FROM audit_inbox WHERE cluster = $1 AND id = ANY (ARRAY(
           SELECT id FROM audit_inbox WHERE cluster = $1 ORDER BY id LIMIT ${RECORDS_PER_DRAIN}))
         RETURNING id, record
       )
       SELECT record FROM taken ORDER BY id`,
      [lease.cluster],
    );
    const fresh = await notYetLogged(
      transaction,
      lease.cluster,
      taken.map((row) => row.record),
    );
    const { count } = await extendChain(
      transaction,
      lease.cluster,
      fresh.map((record) => auditDraft(record, now)),
    );
    return { appended: count, more: taken.length === RECORDS_PER_DRAIN };
  });
}

// A client may choose its request's audit ID, so the ID alone would let it pass a write off as a repeat of another.
const identityOf = ({ auditId, at, user, verb, kind, namespace, name }: AuditRecord): string =>
  JSON.stringify([auditId, at, user, verb, kind, namespace, name]);

async function notYetLogged(manager: EntityManager, cluster: string, records: AuditRecord[]): Promise<AuditRecord[]> {
  const logged = await manager.query<{ object: AuditRecord }[]>(
    `SELECT object FROM unnest($2::text[], $3::text[]) AS given (name, at), LATERAL (
       SELECT object FROM event_log
       WHERE type = 'AUDIT' AND name = given.name AND (object ->> 'at') COLLATE "C" = given.at AND cluster || '' = $1 OFFSET 0
     ) AS logged`,
    [cluster, records.map((record) => record.name), records.map((record) => record.at)],
  );
  const seen = new Set(logged.map((row) => identityOf(row.object)));
  return records.filter((record) => !seen.has(identityOf(record)) && seen.add(identityOf(record)));
}
