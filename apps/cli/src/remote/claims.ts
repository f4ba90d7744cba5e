import type { ClaimItem } from '#api/claims/claim.schema';
import type { Cell } from '#domain/csv';
import { changeOf, STEP_WORDS } from '../terminal/operations.js';
import { printCsv, printJson, printLines, remark, rowsOf } from '../terminal/output.js';
import { table, type TableCell } from '../terminal/table.js';
import { paintSeverity, screenOf, type Screen } from '../terminal/text.js';
import { Session, type ListOptions } from './session.js';

export interface ClaimsOptions extends ListOptions {
  search?: string;
  deleted?: boolean;
}

export async function claims(options: ClaimsOptions): Promise<void> {
  const session = await Session.open(options);
  const { search, deleted } = options;
  const items = await session.client.list<ClaimItem>('v1/claims', { ...session.filters(options), search, deleted });
  session.warnIfUnheard();
  if (options.output === 'json') return printJson({ items });
  if (options.output === 'csv') return printCsv(rowsOf(CSV_COLUMNS, items));
  if (items.length === 0) return remark(`No claims found in ${session.place}.`);
  return printLines(table(rowsOf(tableColumns(session, screenOf()), items)));
}

const underWay = ({ runningOperations }: ClaimItem): string =>
  runningOperations.map((operation) => `${changeOf(operation)} (${STEP_WORDS[operation.step]})`).join(', ');

const rulesOf = ({ openAnomalies }: ClaimItem): string => [...new Set(openAnomalies.map(({ rule }) => rule))].join(',');

const tableColumns = (session: Session, screen: Screen): Record<string, (claim: ClaimItem) => TableCell> => ({
  ...(session.spansClusters && { CLUSTER: (claim) => claim.cluster }),
  ...(session.namespace === undefined && { NAMESPACE: (claim) => claim.namespace }),
  NAME: (claim) => claim.name,
  STATUS: (claim) => (claim.deletedAt ? 'Deleted' : claim.deletionRequestedAt ? 'Terminating' : claim.phase),
  CAPACITY: (claim) => claim.capacity,
  REQUEST: (claim) => claim.request,
  STORAGECLASS: (claim) => claim.storageClass,
  ANOMALIES: (claim) => {
    const [worst] = claim.openAnomalies;
    return worst && { text: rulesOf(claim), paint: paintSeverity(worst.severity, screen) };
  },
  OPERATION: (claim) => underWay(claim) || null,
});

const CSV_COLUMNS: Record<string, (claim: ClaimItem) => Cell> = {
  cluster: (claim) => claim.cluster,
  namespace: (claim) => claim.namespace,
  name: (claim) => claim.name,
  phase: (claim) => claim.phase,
  capacity: (claim) => claim.capacity,
  request: (claim) => claim.request,
  storage_class: (claim) => claim.storageClass,
  attributes_class: (claim) => claim.currentVolumeAttributesClass,
  statefulset: (claim) => claim.statefulSet,
  volume: (claim) => claim.volumeName,
  driver: (claim) => claim.driver,
  disk_id: (claim) => claim.diskId,
  anomalies: rulesOf,
  operation: underWay,
  deleted_at: (claim) => claim.deletedAt,
};
