import type { Claim } from './claim.js';
import { MIGRATED_ANNOTATION } from './claim.js';
import { isRecord, record, text, texts, time } from './fields.js';
import { readMetadata, type Metadata } from './metadata.js';
import type { KubeObject } from './objects.js';
import { readQuantity } from './quantity.js';
import { readTopology, type Topology } from './topology.js';

interface InTreeSource {
  plugin: string;
  successor?: string;
  /** The field of the source that holds the provider's name for the disk. */
  idField?: string;
}

const IN_TREE_SOURCES: Record<string, InTreeSource> = {
  awsElasticBlockStore: { plugin: 'aws-ebs', successor: 'ebs.csi.aws.com', idField: 'volumeID' },
  gcePersistentDisk: { plugin: 'gce-pd', successor: 'pd.csi.storage.gke.io', idField: 'pdName' },
  azureDisk: { plugin: 'azure-disk', successor: 'disk.csi.azure.com', idField: 'diskURI' },
  azureFile: { plugin: 'azure-file', successor: 'file.csi.azure.com', idField: 'shareName' },
  cinder: { plugin: 'cinder', successor: 'cinder.csi.openstack.org', idField: 'volumeID' },
  vsphereVolume: { plugin: 'vsphere-volume', successor: 'csi.vsphere.vmware.com', idField: 'volumePath' },
  portworxVolume: { plugin: 'portworx-volume', successor: 'pxd.portworx.com', idField: 'volumeID' },
  rbd: { plugin: 'rbd', idField: 'image' },
  cephfs: { plugin: 'cephfs' },
  fc: { plugin: 'fc' },
  flexVolume: { plugin: 'flexvolume' },
  glusterfs: { plugin: 'glusterfs' },
  hostPath: { plugin: 'host-path' },
  iscsi: { plugin: 'iscsi' },
  local: { plugin: 'local-volume' },
  nfs: { plugin: 'nfs' },
};
const SOURCE_FIELDS = Object.keys(IN_TREE_SOURCES);

/** What voltrail reads from a PersistentVolume. */
export interface Volume extends Metadata {
  finalizers: string[];
  phase?: string;
  phaseChangedAt?: number;
  message?: string;
  capacity?: string;
  reclaimPolicy?: string;
  storageClass?: string;
  attributesClass?: string;
  claimRef?: { namespace: string; name: string; uid?: string };
  /** What really serves the volume: its CSI driver, the one it is migrated to, or else its in-tree plugin. */
  driver?: string;
  /** Set for a volume that is not declared as CSI, migrated or not. */
  inTreePlugin?: string;
  /** The CSI driver that takes over from the in-tree plugin. */
  successor?: string;
  migratedTo?: string;
  provisionedBy?: string;
  /** The CSI volume handle, or the in-tree source's name for the disk. */
  diskId?: string;
  hasExpandSecret: boolean;
  /** The volume itself says that it is a regional or zone-redundant disk. */
  replicated: boolean;
  topology: Topology;
}

/** Throws `UnreadableObject` for a size that is none. */
export function readVolume(object: KubeObject): Volume {
  const metadata = record(object.metadata);
  const annotations = record(metadata.annotations);
  const spec = record(object.spec);
  const status = record(object.status);
  const csi = record(spec.csi);
  const sourceField = isRecord(spec.csi) ? undefined : SOURCE_FIELDS.find((field) => isRecord(spec[field]));
  const source = IN_TREE_SOURCES[sourceField ?? ''];
  const inTreePlugin = source && `kubernetes.io/${source.plugin}`;
  const migratedTo = text(annotations[MIGRATED_ANNOTATION]);
  const diskId = text(csi.volumeHandle ?? record(spec[sourceField ?? ''])[source?.idField ?? '']);
  const claimRef = record(spec.claimRef);
  const claimName = text(claimRef.name);
  return Object.assign(readMetadata(object), {
    finalizers: texts(metadata.finalizers),
    phase: text(status.phase),
    phaseChangedAt: time(status.lastPhaseTransitionTime),
    message: text(status.message),
    capacity: readQuantity(record(spec.capacity).storage, 'spec.capacity.storage'),
    reclaimPolicy: text(spec.persistentVolumeReclaimPolicy),
    storageClass: text(annotations['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName),
    attributesClass: text(spec.volumeAttributesClassName),
    claimRef: claimName
      ? { namespace: text(claimRef.namespace) ?? 'default', name: claimName, uid: text(claimRef.uid) }
      : undefined,
    driver: text(csi.driver) ?? migratedTo ?? inTreePlugin,
    inTreePlugin,
    successor: source?.successor,
    migratedTo,
    provisionedBy: text(annotations['pv.kubernetes.io/provisioned-by']),
    diskId,
    hasExpandSecret: isRecord(csi.controllerExpandSecretRef),
    replicated: /^projects\/[^/]+\/regions\//.test(diskId ?? '') || asksForReplication(record(csi.volumeAttributes)),
    topology: readTopology(object),
  });
}

/** Whether class parameters or volume attributes name a disk type that lives in several zones at once. */
export const asksForReplication = (parameters: KubeObject): boolean =>
  Object.values(parameters).some((value) => /_(RA)?G?ZRS$|^regional|high-availability$/i.test(text(value) ?? ''));

/** The last part of a disk id: what a provider's console shows, such as `vol-0a1b` or a disk's name. */
export const shortDiskId = (diskId: string): string => diskId.slice(diskId.lastIndexOf('/') + 1);

/** Equal for two volumes of one disk, be they declared in-tree or as CSI. Absent where the id does not tell. */
export function diskIdentity({ diskId, driver, inTreePlugin, successor }: Volume): string | undefined {
  if (!diskId) return undefined;
  if (!inTreePlugin) return `${driver}/${diskId}`;
  // The name of a GCE disk is unique only in its zone, and that of an Azure share only in its account.
  if (!successor || /gce-pd|azure-file/.test(inTreePlugin)) return undefined;
  return `${successor}/${diskId.startsWith('aws://') ? shortDiskId(diskId) : diskId}`;
}

export const driverOfClaim = (claim: Claim, volume: Volume | undefined): string | undefined =>
  volume?.driver ?? claim.migratedTo ?? claim.provisioner;
