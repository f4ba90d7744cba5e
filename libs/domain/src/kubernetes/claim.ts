import { isRecord, record, records, text, textMap, texts, time } from './fields.js';
import { readMetadata, type Metadata } from './metadata.js';
import type { KubeObject } from './objects.js';
import { readQuantity } from './quantity.js';

export const RESIZER_ANNOTATION = 'volume.kubernetes.io/storage-resizer';
export const MIGRATED_ANNOTATION = 'pv.kubernetes.io/migrated-to';

export interface Condition {
  type: string;
  transitionedAt?: number;
  probedAt?: number;
  reason?: string;
  message?: string;
}

/** What voltrail reads from a PersistentVolumeClaim. Sizes are spelled as in the object. */
export interface Claim extends Metadata {
  namespace: string;
  labels: Record<string, string>;
  finalizers: string[];
  phase?: string;
  storageClass?: string;
  volumeName?: string;
  volumeMode?: string;
  accessModes: string[];
  request?: string;
  capacity?: string;
  allocated?: string;
  /** In whichever of the three generations of spellings the cluster uses. */
  resizeStatus?: string;
  /** The status is in `status.resizeStatus`, as before Kubernetes 1.28. */
  oldStatusField?: true;
  wantedClass?: string;
  currentClass?: string;
  modifyStatus?: { status: string; target?: string };
  conditions: Condition[];
  resizer?: string;
  provisioner?: string;
  migratedTo?: string;
  selectedNode?: string;
}

/** Throws `UnreadableObject` for a size that is none. */
export function readClaim(object: KubeObject): Claim {
  const metadata = record(object.metadata);
  const annotations = record(metadata.annotations);
  const spec = record(object.spec);
  const status = record(object.status);
  const identity = readMetadata(object);
  const resizeStatus = text(record(status.allocatedResourceStatuses).storage);
  const oldResizeStatus = text(status.resizeStatus);
  const modify = status.modifyVolumeStatus;
  return Object.assign(identity, {
    namespace: identity.namespace ?? 'default',
    labels: textMap(metadata.labels),
    finalizers: texts(metadata.finalizers),
    phase: text(status.phase),
    storageClass: text(annotations['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName),
    volumeName: text(spec.volumeName),
    volumeMode: text(spec.volumeMode),
    accessModes: texts(spec.accessModes),
    request: readQuantity(record(record(spec.resources).requests).storage, 'spec.resources.requests.storage'),
    capacity: readQuantity(record(status.capacity).storage, 'status.capacity.storage'),
    allocated: readQuantity(record(status.allocatedResources).storage, 'status.allocatedResources.storage'),
    resizeStatus: resizeStatus ?? oldResizeStatus,
    oldStatusField: !resizeStatus && oldResizeStatus ? (true as const) : undefined,
    wantedClass: text(spec.volumeAttributesClassName),
    currentClass: text(status.currentVolumeAttributesClassName),
    modifyStatus: isRecord(modify)
      ? { status: text(modify.status) ?? '', target: text(modify.targetVolumeAttributesClassName) }
      : undefined,
    conditions: readConditions(status.conditions),
    resizer: text(annotations[RESIZER_ANNOTATION]),
    provisioner: text(
      annotations['volume.kubernetes.io/storage-provisioner'] ??
        annotations['volume.beta.kubernetes.io/storage-provisioner'],
    ),
    migratedTo: text(annotations[MIGRATED_ANNOTATION]),
    selectedNode: text(annotations['volume.kubernetes.io/selected-node']),
  });
}

function readConditions(conditions: unknown): Condition[] {
  return records(conditions)
    .filter(({ status }) => status !== 'False' && status !== false)
    .map((condition) => ({
      type: text(condition.type) ?? '',
      transitionedAt: time(condition.lastTransitionTime),
      probedAt: time(condition.lastProbeTime),
      reason: text(condition.reason),
      message: text(condition.message),
    }));
}

export const claimKey = ({ namespace, name }: { namespace: string | null; name: string }): string =>
  `${namespace}/${name}`;

/** A claim out of a ticket may lack its phase; a capacity then shows that it is bound. */
export const isBound = (claim: Claim): boolean =>
  claim.phase === 'Bound' || (claim.phase === undefined && claim.capacity !== undefined);

export const condition = (claim: Claim, type: string): Condition | undefined =>
  claim.conditions.find((candidate) => candidate.type === type);

const RESIZE_CONDITIONS = ['Resizing', 'FileSystemResizePending', 'ControllerResizeError', 'NodeResizeError'];
const MODIFY_CONDITIONS = ['ModifyingVolume', 'ModifyVolumeError'];

export const resizeConditions = (claim: Claim): Condition[] =>
  claim.conditions.filter(({ type }) => RESIZE_CONDITIONS.includes(type));

export const modifyConditions = (claim: Claim): Condition[] =>
  claim.conditions.filter(({ type }) => MODIFY_CONDITIONS.includes(type));
