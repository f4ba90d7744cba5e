import { locate, type Location } from '#domain/kubernetes/location';
import { isoOrNull } from '#domain/time';
import type { ClaimFilter } from '#read-model/queries/claims';
import { readInventory, type InventoryRow } from '#read-model/reports/inventory';
import { bytes, pairs, type Columns, type Report } from './report.js';

const locationOf = ({ volume, storageClass }: InventoryRow): Location | undefined =>
  volume && locate(volume, storageClass);

const COLUMNS: Columns<InventoryRow> = {
  cluster: (row) => row.cluster,
  namespace: ({ identity }) => identity.namespace,
  claim: ({ identity }) => identity.name,
  claim_uid: ({ identity }) => identity.uid,
  created_at: ({ identity }) => isoOrNull(identity.createdAt),
  phase: ({ claim }) => claim?.phase,
  stateful_set: (row) => row.statefulSet,
  labels: ({ claim }) => pairs(claim?.labels),
  access_modes: ({ claim }) => claim?.accessModes.join(' '),
  volume_mode: ({ claim }) => claim?.volumeMode,
  request: ({ claim }) => claim?.request,
  request_bytes: ({ claim }) => bytes(claim?.request),
  capacity: ({ claim }) => claim?.capacity,
  capacity_bytes: ({ claim }) => bytes(claim?.capacity),
  storage_class: ({ claim }) => claim?.storageClass,
  class_parameters: ({ storageClass }) => pairs(storageClass?.parameters),
  attributes_class: ({ claim }) => claim?.currentClass,
  attributes_class_parameters: ({ attributesClass }) => pairs(attributesClass?.parameters),
  volume: ({ claim }) => claim?.volumeName,
  driver: ({ volume }) => volume?.driver,
  disk_id: ({ volume }) => volume?.diskId,
  zones: (row) => locationOf(row)?.zones.join(' '),
  regions: (row) => locationOf(row)?.regions.join(' '),
  hosts: (row) => locationOf(row)?.hosts.join(' '),
  location_exact: (row) => locationOf(row)?.exact,
  reclaim_policy: ({ volume }) => volume?.reclaimPolicy,
};

export function inventoryReport(filter: ClaimFilter & { at?: number }): Report<InventoryRow> {
  const moment = Math.min(filter.at ?? Infinity, Date.now());
  return {
    name: 'inventory',
    columns: COLUMNS,
    filter: { ...filter, since: moment, until: moment + 1 },
    read: readInventory(filter),
  };
}
