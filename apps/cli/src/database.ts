import type { Command } from 'commander';
import type { DataSource } from 'typeorm';
import type { Settings } from '#platform/settings';
import { configOption, dataDirOption } from './options.js';

export interface DatabaseOptions {
  dataDir?: string;
  config?: string;
  grace?: number;
  /** Makes and migrates the database where there is none. Otherwise a mistyped directory is an error. */
  create?: boolean;
}

export type DatabaseWork<T> = (dataSource: DataSource, settings: Settings) => Promise<T>;

export function addDatabaseOptions(command: Command): Command {
  return command.addOption(dataDirOption()).addOption(configOption());
}

/** Runs `work` on `DATABASE_URL` or on the data directory, whether or not `up` is running there. */
export async function withDatabase<T>(options: DatabaseOptions, work: DatabaseWork<T>): Promise<T> {
  const { runOnDatabase } = await import('./server/run-on-database.js');
  return runOnDatabase(options, work);
}
