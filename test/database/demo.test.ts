import { afterAll, beforeAll, expect, it } from 'vitest';
import { loadDemo } from '../../apps/cli/src/demo/load-demo.js';
import { createDatabase, type TestDatabase } from '../support/database.js';

let database: TestDatabase;

beforeAll(async () => {
  database = await createDatabase();
  await loadDemo(database.dataSource, Date.parse('2027-03-14T09:26:53.589Z'));
});

afterAll(() => database?.close());

it('has these anomalies in its past, and none that an interruption caused', async () => {
  const resolved = await database.dataSource.query(
    'SELECT rule, subject_name FROM current_anomalies WHERE resolved_at IS NOT NULL ORDER BY opened_at',
  );
  expect(resolved.map(({ rule, subject_name }) => `${rule} ${subject_name}`)).toEqual([
    'modify-infeasible data-mysql-0',
    'resize-awaiting-pod weekly-export',
    'resize-infeasible prometheus-db',
    'resize-status-not-cleared data-postgres-1',
  ]);
});
