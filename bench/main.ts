import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { configureLogging } from '#platform/logging';
import { removeDirectory, temporaryDirectory } from '../test/support/processes.js';
import { startPostgres } from '../test/support/servers.js';
import { reportCheck } from './check.js';
import { reportEmbedded } from './embedded.js';
import { writeFleet } from './fleet.js';
import { measureIngest, reportIngest } from './ingest.js';
import { reportLive } from './live.js';
import { report, type Size } from './measure.js';
import { reportCsvMemory, reportRelistMemory } from './memory.js';
import { measureReads, reportReadsUnderLoad } from './reads.js';
import { reportSharedClass } from './shared-class.js';
import { reportSoak } from './soak.js';
import { reportWorkers } from './workers.js';

const SIZES: Record<string, Size> = {
  smoke: { claims: 600, repeats: 1, load: 1000, soak: 10_000 },
  usual: { claims: 10_000, repeats: 3, load: 8000, soak: 120_000 },
  full: { claims: 100_000, repeats: 3, load: 8000, soak: 1_200_000 },
};
const PARTS = ['ingest', 'scale', 'load', 'csv', 'class', 'relist', 'check', 'embedded', 'workers', 'live', 'soak'];

const options = new Command('npm run bench --')
  .addOption(new Option('--size <size>').choices(Object.keys(SIZES)).default('usual'))
  .addOption(new Option('--only <part...>').choices(PARTS).default(PARTS, 'all'))
  .option('--repeats <count>', 'how many runs each median is of', Number)
  .parse()
  .opts();
const size = { ...SIZES[options.size], ...(options.repeats && { repeats: options.repeats }) };
const wants = (...parts: string[]) => parts.some((part) => options.only.includes(part));

configureLogging({ logLevel: 'warn', logFormat: 'text' });
const directory = temporaryDirectory();
const postgres = await startPostgres(['fsync=on', 'shared_buffers=1GB', 'max_wal_size=4GB']);

async function fleetOf(claims: number) {
  const file = join(directory, 'fleet.jsonl');
  await writeFleet(file, claims);
  return measureIngest(postgres.url, file, size.repeats);
}

async function measureFleet() {
  const fleet = await fleetOf(size.claims);
  try {
    if (wants('ingest')) await reportIngest(fleet, size.repeats);
    if (wants('scale')) await compareWithTenth(fleet);
    if (wants('csv')) await reportCsvMemory(fleet.install);
    if (wants('load')) await reportReadsUnderLoad(fleet.install, size);
    if (wants('class')) await reportSharedClass(fleet.install);
  } finally {
    await fleet.install.close();
  }
}

async function compareWithTenth(fleet) {
  const tenth = await fleetOf(size.claims / 10);
  const small = await measureReads(tenth.install, size.claims / 10).finally(() => tenth.install.close());
  const large = await measureReads(fleet.install, size.claims);
  for (const work of ['append', 'rebuild']) {
    const ratio = fleet[work] / fleet.entries / (tenth[work] / tenth.entries);
    report(`Ten times the fleet: ${work}, time for each entry`, ratio, '×', { atMost: 1.3 });
  }
  for (const [route, time] of Object.entries(large)) {
    report(`Ten times the fleet: ${route} (${time.toFixed(0)} ms)`, time / small[route], '×', { atMost: 1.5 });
  }
}

try {
  const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`;
  console.log(
    `${size.claims.toLocaleString('en')} claims, medians of ${size.repeats}; ${machine}\n\n| What | Result | Target |\n|---|---|---|`,
  );
  if (wants('ingest', 'scale', 'csv', 'load', 'class')) await measureFleet();
  if (wants('relist')) await reportRelistMemory(postgres.url, size.claims);
  if (wants('check')) await reportCheck(directory, Math.min(size.claims, 10_000), size.repeats);
  if (wants('embedded')) await reportEmbedded(directory, Math.min(size.claims, 10_000));
  if (wants('workers')) await reportWorkers(postgres.url, Math.min(size.claims, 10_000));
  if (wants('live')) await reportLive(postgres.url, size);
  if (wants('soak')) await reportSoak(postgres.url, size.soak);
} finally {
  await postgres.close();
  removeDirectory(directory);
}
