import { BrokenChain, type Link } from '#event-log/chain';
import { verifyLinks, type KeptHead } from '#event-log/chain-checker';
import { listClusters } from '#event-log/clusters';
import { readExport } from '#event-log/export-format';
import { UserError } from '#platform/errors';
import { withDatabase, type DatabaseOptions } from '../database.js';
import { counted } from '../terminal/text.js';
import { asUserError, chosenCluster, linksWithProgress } from './common.js';
import { InputFile } from './input-file.js';

export interface VerifyOptions extends DatabaseOptions {
  cluster?: string;
  head?: KeptHead;
}

const BROKEN = 1;

export const runVerify = (file: string | undefined, options: VerifyOptions): Promise<void> =>
  (file === undefined ? verifyDatabase(options) : verifyFile(file, options)).catch(asUserError);

function verifyDatabase(options: VerifyOptions): Promise<void> {
  return withDatabase(options, async ({ manager }) => {
    const all = options.cluster === undefined && options.head === undefined ? await listClusters(manager) : [];
    for (const cluster of all.length > 0 ? all : [await chosenCluster(manager, options.cluster)]) {
      await report(cluster.name, linksWithProgress(manager, cluster, 'Verifying'), options.head);
    }
  });
}

async function verifyFile(file: string, { cluster, head }: VerifyOptions): Promise<void> {
  const input = await InputFile.open(file);
  const format = await input.format();
  if (format.kind !== 'export')
    throw new UserError(`${input.source} has no hashes to check: give a file from "voltrail export".`);
  if (cluster !== undefined && cluster !== format.cluster) {
    throw new UserError(`${input.source} is an export of cluster ${format.cluster}, not of ${cluster}.`);
  }
  await report(format.cluster, readExport(format.cluster, input.lines('Verifying')), head);
}

async function report(cluster: string, links: AsyncIterable<Link>, head: KeptHead | undefined): Promise<void> {
  try {
    const { end, entries, pruned, vouched } = await verifyLinks(cluster, links, head);
    const gaps = pruned > 0 ? `, ${pruned.toLocaleString('en')} pruned on record` : '';
    console.log(`${cluster}: intact, ${counted(entries, 'entry', 'entries')}${gaps}. Head ${end.seq}:${end.hash}`);
    if (!vouched) return;
    const limit = vouched.firstSeq > 1 ? ' Pruning since then has cut it off from those before: use a later head.' : '';
    console.log(`${cluster}: the head given vouches for entries ${vouched.firstSeq} to ${vouched.lastSeq}.${limit}`);
  } catch (error) {
    if (!(error instanceof BrokenChain)) throw error;
    console.log(`${cluster}: BROKEN: ${error.message}.`);
    process.exitCode = BROKEN;
  }
}
