import { MIGRATIONS } from '#migrations/all';
import { ConfigFile } from '#platform/config-file';
import { explainDatabaseFailure, isDatabaseAway, withConnection } from '#platform/database/connection';
import { openDataSource } from '#platform/database/data-source';
import { migrate, NOT_MIGRATED, pendingMigrations } from '#platform/database/schema';
import { UserError } from '#platform/errors';
import { configureLogging } from '#platform/logging';
import { loadSettings, Settings } from '#platform/settings';
import type { DatabaseOptions, DatabaseWork } from '../database.js';
import { openDataDirectory } from './embedded.js';
import { ALL_ENTITIES } from './entities.js';

const HOST_GONE = 'The voltrail process that ran this database has stopped. Run the command again.';

export async function runOnDatabase<T>(options: DatabaseOptions, work: DatabaseWork<T>): Promise<T> {
  const { dataDir, grace, create = false } = options;
  const settings = loadSettings({ dataDir, grace, config: ConfigFile.load(options.config) });
  configureLogging(settings);
  if (settings.databaseUrl && dataDir === undefined) {
    // Upgrading a shared database would stop the programs that run on it, so only an empty one is migrated.
    return run(settings, (pending) => create && pending.length === MIGRATIONS.length, work);
  }

  const database = await openDataDirectory(settings.dataDir, { create });
  try {
    return await run(
      new Settings(settings, { databaseUrl: database.url, embedded: true }),
      () => !database.isGuest,
      work,
    );
  } finally {
    await database.guestsGone();
    await database.close();
  }
}

async function run<T>(
  settings: Settings,
  mayMigrate: (pending: string[]) => boolean,
  work: DatabaseWork<T>,
): Promise<T> {
  const url = settings.databaseUrl;
  try {
    const pending = await withConnection(url, (client) => pendingMigrations(client, MIGRATIONS));
    if (pending.length > 0 && !mayMigrate(pending)) throw new UserError(NOT_MIGRATED);
    if (pending.length > 0) await migrate(url, MIGRATIONS);
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(explainDatabaseFailure(url, error));
  }
  const dataSource = await openDataSource(url, ALL_ENTITIES);
  try {
    return await work(dataSource, settings);
  } catch (error) {
    if (!isDatabaseAway(error)) throw error;
    throw new UserError(settings.embedded ? HOST_GONE : explainDatabaseFailure(url, error));
  } finally {
    await dataSource.destroy();
  }
}
