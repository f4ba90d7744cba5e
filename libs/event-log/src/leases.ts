import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { EntityManager } from 'typeorm';
import { SECOND } from '#domain/time';

export const LEASE_ROLES = ['watch', 'fold', 'prune'] as const;
export type LeaseRole = (typeof LEASE_ROLES)[number];

/** A lease lasts this long from its last renewal, by the database's clock. */
export const LEASE_TTL = 8 * SECOND;
const FROZEN_AFTER = 5 * SECOND;

export const THIS_PROCESS = `${hostname()}:${process.pid}:${randomUUID().slice(0, 8)}`;

export interface Lease {
  cluster: string;
  role: LeaseRole;
  epoch: number;
}

export class LeaseLost extends Error {
  constructor({ cluster, role }: Lease) {
    super(`The ${role} lease of cluster ${cluster} has passed to another process`);
  }
}

const EXPIRY = `clock_timestamp() + interval '${LEASE_TTL} ms'`;
// The holder is compared too: a database that was restored or failed over may hand out an epoch again.
const HELD = `cluster = $1 AND role = $2 AND epoch = $3 AND holder = $4`;

const heldBy = ({ cluster, role, epoch }: Lease): unknown[] => [cluster, role, epoch, THIS_PROCESS];

/** Null, without waiting, while another holds the lease, and for watching a retired cluster. */
export async function acquireLease(manager: EntityManager, cluster: string, role: LeaseRole): Promise<Lease | null> {
  const [taken] = await manager.query<{ epoch: number }[]>(
    `WITH free AS (
       SELECT FROM leases
       WHERE cluster = $1 AND role = $2 AND expires_at <= clock_timestamp()
         AND (role <> 'watch' OR (SELECT retired_at IS NULL FROM clusters WHERE name = $1))
       FOR NO KEY UPDATE SKIP LOCKED
     ), taken AS (
       UPDATE leases SET epoch = epoch + 1, holder = $3, expires_at = ${EXPIRY}
       FROM free WHERE cluster = $1 AND role = $2 RETURNING epoch
     )
     SELECT epoch::float8 FROM taken`,
    [cluster, role, THIS_PROCESS],
  );
  if (taken) return { cluster, role, epoch: taken.epoch };
  await evictFrozenHolder(manager, cluster, role);
  return null;
}

/**
 * A holder that froze inside a transaction keeps its row locks. `idle_in_transaction_session_timeout` would miss one
 * that stopped halfway through sending a statement or reading a result, so the standby ends that session itself.
 */
async function evictFrozenHolder(manager: EntityManager, cluster: string, role: LeaseRole): Promise<void> {
  await manager.query(
    `SELECT pg_terminate_backend(session.pid)
     FROM leases JOIN pg_stat_activity session ON session.backend_xid = leases.xmax
     WHERE cluster = $1 AND role = $2 AND expires_at <= clock_timestamp()
       AND session.usename = current_user AND session.wait_event_type = 'Client'
       AND session.state_change < clock_timestamp() - interval '${FROZEN_AFTER} ms'`,
    [cluster, role],
  );
}

/**
 * Extends the lease, or throws `LeaseLost`. As the first statement of a transaction it fences the rest: nobody can take
 * the lease until that ends.
 */
export async function renewLease(manager: EntityManager, lease: Lease): Promise<void> {
  const [, renewed] = await manager.query<[unknown, number]>(
    `UPDATE leases SET expires_at = ${EXPIRY} WHERE ${HELD}`,
    heldBy(lease),
  );
  if (renewed === 0) throw new LeaseLost(lease);
}

/** Does nothing if the lease was lost. */
export async function releaseLease(manager: EntityManager, lease: Lease): Promise<void> {
  await manager.query(`UPDATE leases SET holder = NULL, expires_at = 'epoch' WHERE ${HELD}`, heldBy(lease));
}

/** Frees the lease and makes its holder's next write fail; given a `holder`, only if that one still has it. */
export async function revokeLease(
  manager: EntityManager,
  cluster: string,
  role: LeaseRole,
  holder?: string,
): Promise<void> {
  await manager.query(
    `UPDATE leases SET holder = NULL, expires_at = 'epoch'
     WHERE cluster = $1 AND role = $2 AND ($3::text IS NULL OR holder = $3)`,
    [cluster, role, holder],
  );
}

/** The process that holds the lease now, as `host:pid:nonce`, or null. */
export async function leaseHolder(manager: EntityManager, cluster: string, role: LeaseRole): Promise<string | null> {
  const [held] = await manager.query<{ holder: string | null }[]>(
    `SELECT holder FROM leases WHERE cluster = $1 AND role = $2 AND expires_at > clock_timestamp()`,
    [cluster, role],
  );
  return held?.holder ?? null;
}
