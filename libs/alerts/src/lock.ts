import type { EntityManager } from 'typeorm';

/**
 * Until the transaction ends, nobody else decides what to post. The embedded database runs one transaction at a time
 * anyway. The fold takes no part: holders skip the rows that it has locked, so the two cannot deadlock.
 */
export async function lockAlerts(manager: EntityManager): Promise<void> {
  // A frozen holder must not stop everyone's alerts.
  await manager.query(`
    SET LOCAL idle_in_transaction_session_timeout = '15s';
    SELECT pg_advisory_xact_lock(hashtext('voltrail alerts'))`);
}
