import { DataDirectory, DataDirectoryError } from '#embedded-db/data-directory';
import { type EmbeddedDatabase, openEmbeddedDatabase } from '#embedded-db/embedded-database';
import { codeOf, messageOf, UserError } from '#platform/errors';

export async function openDataDirectory(path: string, { create }: { create: boolean }): Promise<EmbeddedDatabase> {
  const directory = new DataDirectory(path);
  if (!create && !directory.hasDatabase) {
    throw new UserError(`There is no database in ${path}. Give the --data-dir of "voltrail up", or set DATABASE_URL.`);
  }
  try {
    return await openEmbeddedDatabase(directory);
  } catch (error) {
    if (error instanceof DataDirectoryError) throw new UserError(error.message);
    if (codeOf(error) === undefined) throw error;
    throw new UserError(`Cannot use ${path}: ${messageOf(error)}. Give a --data-dir that this user may write to.`);
  }
}
