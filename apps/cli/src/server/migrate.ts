import { MIGRATIONS } from '#migrations/all';
import { explainDatabaseFailure } from '#platform/database/connection';
import { migrate } from '#platform/database/schema';
import { UserError } from '#platform/errors';
import { configure, requireDatabaseUrl } from './flags.js';

export async function runMigrate(): Promise<void> {
  const url = requireDatabaseUrl(configure({}));
  const applied = await migrate(url, MIGRATIONS).catch((error: unknown) => {
    throw error instanceof UserError ? error : new UserError(explainDatabaseFailure(url, error));
  });
  console.log(applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.');
}
