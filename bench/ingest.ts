import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { from as copyFrom } from 'pg-copy-streams';
import { withConnection } from '#platform/database/connection';
import { startMockApiServer } from '../test/support/mock-api-server.js';
import { runVoltrail } from '../test/support/voltrail.js';
import { startBaseline } from './baseline.js';
import { restingObjects } from './fleet.js';
import { createInstall, type Install } from './install.js';
import { median, repeated, report, timed, until } from './measure.js';

export const FLEET = 'fleet';
const BASELINE_EVENTS = 3000;

/** `COPY` of the lines into a table with one `json` column and no index. */
function floor(install: Install, file: string) {
  return withConnection(install.url, async (client) => {
    await client.query('CREATE TABLE floor (line json)');
    const copy = client.query(
      copyFrom(String.raw`COPY floor FROM STDIN (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')`),
    );
    const time = await timed(() => pipeline(createReadStream(file), copy));
    const bytes = await install.value(`SELECT pg_total_relation_size('floor')`);
    await client.query('DROP TABLE floor');
    return { time, bytes };
  });
}

async function baselineRate(install: Install, events: number) {
  const server = await startMockApiServer();
  for (let copy = 0; copy < events; copy += 1) server.put(restingObjects(copy)[1]);
  const storedAt: number[] = [];
  const stop = await startBaseline(server.kubeconfig(), install.url, () => storedAt.push(performance.now()));
  await until('the baseline has stored all', () => storedAt.length === events);
  await stop();
  await server.close();
  return (1000 * (events - 1)) / (storedAt.at(-1)! - storedAt[0]);
}

/** Opened only when the first line is asked for: readline drops what it reads before then. */
async function* linesOf(file: string) {
  yield* createInterface(createReadStream(file));
}

async function rebuild({ env }: Install) {
  const { code, stderr } = await runVoltrail(['rebuild'], { env });
  if (code !== 0) throw new Error(stderr);
}

/** Appends and rebuilds a fleet, each time in a new database, and keeps the last. */
export async function measureIngest(serverUrl: string, file: string, repeats: number) {
  const runs = [];
  let install!: Install;
  for (let turn = 0; turn < repeats; turn += 1) {
    await install?.close();
    install = await createInstall(serverUrl);
    const afterCheckpoint = <T>(work: () => Promise<T>) => install.dataSource.query('CHECKPOINT').then(work);
    runs.push({
      floor: await afterCheckpoint(() => floor(install, file)),
      append: await afterCheckpoint(() => timed(() => install.append(FLEET, linesOf(file)))),
      rebuild: await afterCheckpoint(() => timed(() => rebuild(install))),
    });
  }
  await install.dataSource.query('VACUUM ANALYZE');
  return {
    install,
    entries: await install.value('SELECT head_seq FROM clusters'),
    floor: median(runs.map((run) => run.floor.time)),
    floorBytes: runs[0].floor.bytes,
    append: median(runs.map((run) => run.append)),
    rebuild: median(runs.map((run) => run.rebuild)),
  };
}

export type Ingest = Awaited<ReturnType<typeof measureIngest>>;

export async function reportIngest(ingest: Ingest, repeats: number) {
  const { install, entries } = ingest;
  const rate = (time: number) => (1000 * entries) / time;
  const logBytes = await install.value(`SELECT pg_total_relation_size('event_log')`);
  const allBytes = await install.value('SELECT pg_database_size(current_database())');
  const baseline = median(await repeated(repeats, () => baselineRate(install, Math.min(entries, BASELINE_EVENTS))));
  report('Entries', entries, '');
  report('Floor', rate(ingest.floor), 'lines/s');
  report('Baseline', baseline, 'events/s');
  report('Append', rate(ingest.append), 'entries/s');
  report('Append, time', ingest.append / ingest.floor, '× floor', { atMost: 3 });
  report('Append, rate', rate(ingest.append) / baseline, '× baseline', { atLeast: 10 });
  report('Rebuild', rate(ingest.rebuild), 'entries/s');
  report('Rebuild, time', ingest.rebuild / ingest.floor, '× floor', { atMost: 6 });
  report('Log on disk, with indexes', logBytes / ingest.floorBytes, '× floor', { atMost: 1.3 });
  report('Log on disk, for each entry', logBytes / entries, 'bytes');
  report('Whole database, for each entry', allBytes / entries, 'bytes');
}
