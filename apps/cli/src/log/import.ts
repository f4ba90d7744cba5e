import type { DataSource, EntityManager } from 'typeorm';
import type { RuleSettings } from '#domain/anomalies/settings';
import { BrokenChain } from '#event-log/chain';
import { requireCluster } from '#event-log/clusters';
import { readExport } from '#event-log/export-format';
import { drainUnwatched, importAudit } from '#event-log/import-audit';
import { importRecording, UnsortedRecording } from '#event-log/import-recording';
import type { Imported } from '#event-log/importing';
import { copyLog, restoreLog } from '#event-log/restore';
import { readAuditFile } from '#kube/audit/audit-file';
import { UserError } from '#platform/errors';
import { catchUp } from '#worker/fold/catch-up';
import { givenRuleSettings } from '#worker/fold/rule-settings';
import { trimToLog } from '#worker/retention/prune-cluster';
import { withDatabase, type DatabaseOptions } from '../database.js';
import { startProgress } from '../progress.js';
import { counted } from '../terminal/text.js';
import { asUserError } from './common.js';
import { InputFile } from './input-file.js';
import { draftsByTime, draftsInFileOrder } from './recording-drafts.js';

export interface ImportOptions extends DatabaseOptions {
  cluster?: string;
}

export const runImport = (file: string, options: ImportOptions): Promise<void> =>
  importFile(file, options).catch(asUserError);

async function importFile(file: string, options: ImportOptions): Promise<void> {
  const input = await InputFile.open(file);
  const format = await input.format();
  const cluster = options.cluster ?? (format.kind === 'export' ? format.cluster : undefined);
  if (cluster === undefined) throw new UserError(`Name the cluster that ${input.source} belongs to with --cluster.`);

  await withDatabase({ ...options, create: true }, async (dataSource, settings) => {
    const { manager } = dataSource;
    const rules = givenRuleSettings(settings);
    if (format.kind === 'audit') return console.log(await fromAuditLog(manager, cluster, input));
    const { appended, skipped } =
      format.kind === 'export'
        ? await fromExport(manager, cluster, input, format.cluster)
        : await fromRecording(manager, cluster, input);
    await drainUnwatched(manager, cluster, Date.now());
    await fold(dataSource, cluster, rules);
    const { headSeq, headHash } = await requireCluster(manager, cluster);
    const rest = skipped > 0 ? `, and skipped ${counted(skipped, 'line')} with nothing new` : '';
    console.log(
      `Imported ${counted(appended, 'entry', 'entries')} into ${cluster}${rest}. Head ${headSeq}:${headHash}`,
    );
  });
}

async function fold(dataSource: DataSource, cluster: string, rules: RuleSettings | undefined): Promise<void> {
  const progress = startProgress('Folding');
  await catchUp(dataSource, cluster, rules, { onProgress: (seq, total) => progress.update(seq, total) });
  await trimToLog(dataSource.manager, cluster);
  progress.done();
}

/** Most recordings are sorted already, and are read only once. */
async function fromRecording(manager: EntityManager, cluster: string, input: InputFile): Promise<Imported> {
  try {
    return await importRecording(manager, cluster, draftsInFileOrder(input, 'Importing'));
  } catch (error) {
    if (!(error instanceof UnsortedRecording)) throw error;
    return importRecording(manager, cluster, draftsByTime(input));
  }
}

async function fromExport(
  manager: EntityManager,
  cluster: string,
  input: InputFile,
  origin: string,
): Promise<Imported> {
  const links = readExport(origin, input.lines('Importing'));
  try {
    if (cluster === origin) return await restoreLog(manager, cluster, links);
    const copied = await copyLog(manager, origin, cluster, links);
    console.error(
      `The export is of cluster ${origin}. Under another name it has other hashes: omit --cluster to keep them.`,
    );
    return copied;
  } catch (error) {
    if (!(error instanceof BrokenChain)) throw error;
    throw new UserError(
      `${input.source} does not verify, so nothing was imported: ${error.message}. ` +
        `Export it again, or make it a plain recording with jq -c 'select(.object) | del(.hash)'.`,
    );
  }
}

async function fromAuditLog(manager: EntityManager, cluster: string, input: InputFile): Promise<string> {
  const count = await importAudit(manager, cluster, readAuditFile(input.source, input.lines('Importing')));
  const found = `Found ${counted(count, 'audit event')} about storage`;
  if (count === 0) return `${found}. Check that the audit policy records writes to persistentvolumeclaims.`;
  const appended = await drainUnwatched(manager, cluster, Date.now());
  return appended === null
    ? `${found}. They join the log of ${cluster} when its watcher runs or its recording is imported.`
    : `${found}, ${appended.toLocaleString('en')} of them new to ${cluster}.`;
}
