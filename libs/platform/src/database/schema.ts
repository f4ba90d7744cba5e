import { runMigrations as migrateQueues } from 'bullmq';
import type pg from 'pg';
import { DataSource, type MigrationInterface } from 'typeorm';
import { UserError } from '../errors.js';
import { withConnection } from './connection.js';

export type Migrations = (new () => MigrationInterface)[];

export const NOT_MIGRATED = 'The database has not been migrated to this release. Run "voltrail migrate".';

const MIGRATION_LOCK = "hashtext('voltrail migrate')";

/** The names of the migrations that the database still lacks. One that a later release has migrated is refused. */
export async function pendingMigrations(client: pg.Client, migrations: Migrations): Promise<string[]> {
  const ledger = await client.query("SELECT WHERE to_regclass('migrations') IS NOT NULL");
  const applied = ledger.rowCount ? (await client.query<{ name: string }>('SELECT name FROM migrations')).rows : [];
  const known = migrations.map(({ name }) => name);
  const unknown = applied.find(({ name }) => !known.includes(name));
  if (unknown) {
    throw new UserError(
      `The database is newer than this program: it has the migration ${unknown.name}. ` +
        'Upgrade voltrail, or restore a backup from before the upgrade.',
    );
  }
  return known.filter((name) => !applied.some((row) => row.name === name));
}

/** Brings the schema up to date and names the migrations that it ran. Concurrent callers take turns. */
export function migrate(url: string, migrations: Migrations): Promise<string[]> {
  return withConnection(url, async (client) => {
    await client.query(`SELECT pg_advisory_lock(${MIGRATION_LOCK})`);
    const pending = await pendingMigrations(client, migrations);
    await migrateQueues(client);
    if (pending.length > 0) {
      const dataSource = await new DataSource({ type: 'postgres', url, migrations, logger: 'debug' }).initialize();
      await dataSource.runMigrations({ transaction: 'all' }).finally(() => dataSource.destroy());
    }
    await client.query(`SELECT pg_advisory_unlock(${MIGRATION_LOCK})`);
    return pending;
  });
}
