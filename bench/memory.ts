import { startMockApiServer } from '../test/support/mock-api-server.js';
import { restingObjects } from './fleet.js';
import { createInstall, type Install } from './install.js';
import { fetchOk, memoryOf, report, until } from './measure.js';

const LIMIT = { atMost: 300 };

/** A first list and a relist of every claim, with its volume and pod. */
export async function reportRelistMemory(serverUrl: string, claims: number) {
  const install = await createInstall(serverUrl);
  const server = await startMockApiServer();
  for (let copy = 0; copy < claims; copy += 1)
    for (const object of restingObjects(copy)) server.put(object, { silent: true });
  const worker = await install.start('worker');
  const watcher = await install.start('watcher', '--kubeconfig', server.kubeconfig());
  await until(
    'all is listed',
    async () => (await install.value('SELECT max(head_seq) FROM clusters')) > 3 * claims,
    500,
  );
  await until(
    'all is watched',
    () => new Set(server.requests.filter(({ watch }) => watch).map(({ kind }) => kind)).size === 7,
    500,
  );
  for (const object of restingObjects(0)) server.delete(object, { silent: true });
  server.compact();
  server.cutConnections();
  const deletions = `SELECT count(*) FROM event_log WHERE seq > ${3 * claims} AND cluster = 'mock' AND origin = 'inferred'`;
  await until('all is listed again', async () => (await install.value(deletions)) === 3, 500);
  await install.folded();
  report('Watcher through a list and a relist, peak memory', memoryOf(watcher), 'MB', LIMIT);
  report('Worker meanwhile, peak memory', memoryOf(worker), 'MB', LIMIT);
  await install.close();
  await server.close();
}

export async function reportCsvMemory(install: Install) {
  const api = await install.start('api');
  const start = performance.now();
  let rows = 0;
  for await (const chunk of (await fetchOk(`${api.url}/v1/reports/changes.csv`)).body!) {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) rows += 1;
  }
  report('`changes.csv`', rows, 'rows');
  report('`changes.csv`, rate', (1000 * rows) / (performance.now() - start), 'rows/s');
  report('API meanwhile, peak memory', memoryOf(api), 'MB', LIMIT);
  await install.stopAll();
}
