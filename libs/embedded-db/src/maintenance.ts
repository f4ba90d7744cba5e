import { bodyOf, messagesIn, typeOf } from './protocol.js';
import type { Session } from './session.js';

const INTERVAL = 10_000;

// PGlite runs neither autovacuum nor a checkpointer. The thresholds for tables are autovacuum's defaults.
const DUE_STATEMENTS = `
  SELECT format('VACUUM %I.%I', schemaname, relname) FROM pg_stat_all_tables
  WHERE schemaname <> 'pg_toast'
    AND (n_dead_tup > 50 + 0.2 * n_live_tup OR n_ins_since_vacuum > 1000 + 0.2 * n_live_tup)
  UNION ALL
  SELECT format('ANALYZE %I.%I', schemaname, relname) FROM pg_stat_user_tables
  WHERE n_mod_since_analyze > 50 + 0.1 * n_live_tup
  UNION ALL
  SELECT 'CHECKPOINT' FROM pg_control_checkpoint()
  WHERE pg_current_wal_insert_lsn() - redo_lsn > 32 * 1024 * 1024 OR checkpoint_time < now() - interval '5 minutes'`;

/** A row's column count and its first column's length. */
const ROW_HEADER_BYTES = 6;

/** Runs what is due, one statement at a time, so that clients get their turns in between. */
export async function maintain(session: Session): Promise<void> {
  await session.run('SELECT pg_stat_force_next_flush()');
  for (const message of messagesIn(await session.run(DUE_STATEMENTS))) {
    if (typeOf(message) === 'D') await session.run(bodyOf(message).toString('utf8', ROW_HEADER_BYTES));
  }
}

/** Returns the function that ends the schedule. */
export function scheduleMaintenance(session: Session): () => void {
  const timer = setTimeout(() => void maintain(session).then(() => timer.refresh()), INTERVAL).unref();
  return () => clearTimeout(timer);
}
