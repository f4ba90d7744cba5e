// Writes test/fixtures/releases/VERSION: a database of this version, and what its API answers.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ENTITIES } from '#event-log/entities';
import { importRecording } from '#event-log/import-recording';
import { MIGRATIONS } from '#migrations/all';
import { openDataSource } from '#platform/database/data-source';
import { migrate } from '#platform/database/schema';
import { catchUp } from '#worker/fold/catch-up';
import { startEmbedded } from './database.js';
import { CLUSTER, keptHistory, RELEASES } from './release.js';
import { findProgram, startPostgres } from './servers.js';
import { getJson, ROOT, startVoltrail } from './voltrail.js';

const CLAIM = `/v1/clusters/${CLUSTER}/namespaces/resize-status-left/claims/data`;
const LISTS = [
  'claims?deleted=true',
  'volumes',
  'storageclasses',
  'operations',
  'anomalies',
  'silences',
  'acknowledgements',
];
const ROUTES = [...LISTS.map((list) => `/v1/${list}`), CLAIM, `${CLAIM}/history`, `${CLAIM}/timeline`];

const folder = join(RELEASES, JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8')).version);
const postgres = await startPostgres();
await migrate(postgres.url, MIGRATIONS);
const dataSource = await openDataSource(postgres.url, ENTITIES);
await importRecording(dataSource.manager, CLUSTER, keptHistory().kept);
await catchUp(dataSource, CLUSTER, { rules: { 'resize-status-not-cleared': { grace: 2000 } } });
const api = await startVoltrail(['api'], { env: { DATABASE_URL: postgres.url } });
try {
  const send = async (method: string, path: string, body: object) => {
    const response = await fetch(api.url + path, {
      method,
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  const { items } = await getJson(`${api.url}/v1/anomalies?state=open`);
  await send('PUT', `/v1/anomalies/${items[0].id}/acknowledgement`, { comment: 'Known' });
  // Ended, so that its state does not depend on the day of the test.
  const silence = { matchers: { rule: 'claim-pending' }, reason: 'Kept', duration: '1h' };
  await send('DELETE', `/v1/silences/${(await send('POST', '/v1/silences', silence)).id}`, {});
  const answers = Object.fromEntries(
    await Promise.all(ROUTES.map(async (route) => [route, await getJson(api.url + route)])),
  );

  const embedded = await startEmbedded();
  const engine = await openDataSource(embedded.url, ENTITIES);
  const [embeddedFormat] = await engine.query('SELECT pg_control_version, catalog_version_no FROM pg_control_system()');
  await engine.destroy();
  await embedded.close();

  const dump = execFileSync(findProgram('pg_dump'), ['--no-owner', '--no-privileges', '--inserts', postgres.url], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  mkdirSync(folder, { recursive: true });
  // Lines that begin with a backslash are for psql.
  writeFileSync(join(folder, 'database.sql.gz'), gzipSync(dump.replace(/^\\(un)?restrict .*\n/gm, '')));
  writeFileSync(join(folder, 'answers.json.gz'), gzipSync(JSON.stringify({ embeddedFormat, answers })));
} finally {
  await api.stop();
  await dataSource.destroy();
  await postgres.close();
}
