import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { MAIN } from '../test/support/voltrail.js';
import { restingObjects } from './fleet.js';
import { median, repeated, report, timed } from './measure.js';

/** A dump as kubectl writes it, of claims with their volumes and pods, `managedFields` included. */
export async function reportCheck(directory: string, claims: number, repeats: number) {
  const list = {
    apiVersion: 'v1',
    items: Array.from({ length: claims }, (_, copy) => restingObjects(copy)).flat(),
    kind: 'List',
  };
  const [json, yaml] = [join(directory, 'dump.json'), join(directory, 'dump.yaml')];
  writeFileSync(json, JSON.stringify(list, null, 4));
  writeFileSync(yaml, dump(list));
  const run = async (...args: string[]) => {
    const once = () => {
      const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: 2 ** 28 });
      if (status !== 0) throw new Error(`Exit code ${status}: ${stderr}`);
    };
    return median(await repeated(repeats, () => timed(once)));
  };
  const parsing = await run('-e', 'JSON.parse(fs.readFileSync(process.argv[1], "utf8"))', json);
  const checking = await run(MAIN, 'check', json);
  report(`\`check\` on ${claims.toLocaleString('en')} claims as JSON`, checking / 1000, 's');
  report('`check` on JSON, time', checking / parsing, '× parsing', { atMost: 3 });
  report('`check` on the same as YAML', (await run(MAIN, 'check', yaml)) / 1000, 's');
}
