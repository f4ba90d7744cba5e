import { once } from 'node:events';
import { exportLine } from '#event-log/export-format';
import { withDatabase, type DatabaseOptions } from '../database.js';
import { counted } from '../terminal/text.js';
import { asUserError, chosenCluster, linksWithProgress } from './common.js';

export interface ExportOptions extends DatabaseOptions {
  cluster?: string;
}

const WRITE_SIZE = 256 * 1024;

export function runExport(options: ExportOptions): Promise<void> {
  return withDatabase(options, async ({ manager }) => {
    const cluster = await chosenCluster(manager, options.cluster);
    let entries = 0;
    let pending = '';
    for await (const link of linksWithProgress(manager, cluster, 'Exporting')) {
      if ('entry' in link) entries += 1;
      pending += `${exportLine(cluster.name, link)}\n`;
      if (pending.length < WRITE_SIZE && !('end' in link)) continue;
      if (!process.stdout.write(pending)) await once(process.stdout, 'drain');
      pending = '';
      if ('end' in link) {
        console.error(
          `Exported ${counted(entries, 'entry', 'entries')} of ${cluster.name}. Head ${link.end.seq}:${link.end.hash}`,
        );
      }
    }
  }).catch(asUserError);
}
