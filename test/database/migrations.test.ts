import type { QueryRunner } from 'typeorm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MIGRATIONS } from '#migrations/all';
import { migrate } from '#platform/database/schema';
import { createDatabase, type TestDatabase } from '../support/database.js';
import { RESIZE_TRACE, runVoltrail } from '../support/voltrail.js';

let database: TestDatabase;
beforeAll(async () => (database = await createDatabase()));
afterAll(() => database.close());

const migration = (sql: string) =>
  class Later1900000000000 {
    up = (runner: QueryRunner) => runner.query(sql);
    down = async () => {};
  };

test('migrating again changes nothing', async () => {
  expect(await migrate(database.url, MIGRATIONS)).toEqual([]);
});

test('a migration that fails leaves nothing behind', async () => {
  await expect(migrate(database.url, [...MIGRATIONS, migration('CREATE TABLE later (); SELECT 1/0')])).rejects.toThrow(
    'division by zero',
  );
  expect(await database.dataSource.query("SELECT to_regclass('later') AS later")).toEqual([{ later: null }]);
});

test('import does not upgrade a database that other programs may be running on', async () => {
  const [[last]] = await database.dataSource.query(
    'DELETE FROM migrations WHERE id = (SELECT max(id) FROM migrations) RETURNING *',
  );
  const result = await runVoltrail(['import', RESIZE_TRACE, '--cluster', 'lab'], { env: database.env });
  await database.dataSource.query('INSERT INTO migrations (timestamp, name) VALUES ($1, $2)', [
    last.timestamp,
    last.name,
  ]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Run "voltrail migrate"') });
});

test('an older program refuses a newer schema', async () => {
  expect(await migrate(database.url, [...MIGRATIONS, migration('CREATE TABLE later ()')])).toEqual([
    'Later1900000000000',
  ]);
  await expect(migrate(database.url, MIGRATIONS)).rejects.toThrow(
    /newer than this program.*Later1900000000000.*Upgrade/,
  );
});
