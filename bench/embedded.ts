import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { MAIN } from '../test/support/voltrail.js';
import { writeFleet } from './fleet.js';
import { memoryOf, report, timed } from './measure.js';

/** `voltrail import`, which appends and folds, into the embedded database. */
export async function reportEmbedded(directory: string, claims: number) {
  const [file, data] = [join(directory, 'embedded.jsonl'), join(directory, 'embedded')];
  const entries = await writeFleet(file, claims);
  const child = spawn(process.execPath, [MAIN, 'import', file, '--cluster', 'fleet', '--data-dir', data], {
    cwd: directory,
    env: {},
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  let peak = 0;
  const sampling = setInterval(() => (peak = memoryOf({ child }) || peak), 200);
  const time = await timed(() => once(child, 'exit'));
  clearInterval(sampling);
  if (child.exitCode !== 0) throw new Error(`The import ended with code ${child.exitCode}`);
  report(`Embedded database: import of ${claims.toLocaleString('en')} claims`, (1000 * entries) / time, 'lines/s');
  report('Embedded database: peak memory', peak, 'MB');
  report(
    'Embedded database: directory',
    Number.parseInt(execFileSync('du', ['-sm', data], { encoding: 'utf8' })),
    'MB',
  );
}
