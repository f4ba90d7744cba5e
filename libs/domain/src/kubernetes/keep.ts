import { isRecord, record, records, text } from './fields.js';
import { maskCredentials } from './mask.js';
import { ATTRIBUTES_CLASS, CLAIM, isKind, STORAGE_CLASS, VOLUME, type Kind, type KubeObject } from './objects.js';
import { isPastMounting, podClaims, schedulingGates } from './pod.js';

/**
 * The form in which an object enters the log, or null for one that does not concern storage. Every input goes through
 * this, and keeping a kept object changes nothing. `listKind` is the kind that the items of a list leave out.
 */
export function keep(given: KubeObject, listKind?: Kind): KubeObject | null {
  const kind = given.kind ?? listKind;
  if (!isKind(kind)) return null;
  const object = given.kind === kind ? given : { ...given, kind };
  switch (kind) {
    case CLAIM:
    case VOLUME:
      return object;
    case STORAGE_CLASS:
    case ATTRIBUTES_CLASS:
      return maskCredentials(object);
    case 'Event':
      return concernsStorage(object) ? object : null;
    case 'Pod':
      return reducePod(object);
    case 'StatefulSet':
      return reduceStatefulSet(object);
  }
}

export const isReduced = (kind: string): boolean => kind === 'Pod' || kind === 'StatefulSet';

/** Equal for two versions of a kept Pod or StatefulSet when the later one is not worth an entry. */
export const reducedContent = (kept: KubeObject): string =>
  JSON.stringify({ ...kept, metadata: { ...record(kept.metadata), resourceVersion: undefined } });

const POD_STORAGE_REASONS = new Set([
  'FailedAttachVolume',
  'FailedMapVolume',
  'FailedMount',
  'FileSystemResizeFailed',
  'FileSystemResizeSuccessful',
  'SuccessfulAttachVolume',
  'VolumeResizeFailed',
]);

function concernsStorage(event: KubeObject): boolean {
  const { kind } = record(event.involvedObject ?? event.regarding);
  if (kind !== 'Pod') return kind === CLAIM || kind === VOLUME || kind === STORAGE_CLASS || kind === ATTRIBUTES_CLASS;
  if (event.reason === 'FailedScheduling') return /volume/i.test(text(event.message ?? event.note) ?? '');
  return POD_STORAGE_REASONS.has(text(event.reason) ?? '');
}

function reduceMetadata(object: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, annotations } = record(
    object.metadata,
  );
  const own = Object.entries(record(annotations)).filter(([key]) => key.startsWith('voltrail.io/'));
  return {
    name,
    namespace,
    uid,
    resourceVersion,
    creationTimestamp,
    deletionTimestamp,
    annotations: own.length > 0 ? Object.fromEntries(own) : undefined,
  };
}

function reducePod(pod: KubeObject): KubeObject | null {
  const volumes = podClaims(pod).map(({ volume, claim, readOnly }) => ({
    name: volume,
    persistentVolumeClaim: { claimName: claim, readOnly },
  }));
  if (volumes.length === 0) return null;
  const { phase, startTime } = record(pod.status);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: reduceMetadata(pod),
    spec: { nodeName: record(pod.spec).nodeName, schedulingGates: schedulingGates(pod), volumes },
    status: { phase, startTime, mounted: isPastMounting(record(pod.status)) || undefined },
  };
}

function reduceStatefulSet(set: KubeObject): KubeObject | null {
  const { replicas, ordinals, volumeClaimTemplates } = record(set.spec);
  const templates = records(volumeClaimTemplates).map((template) => ({
    metadata: { name: record(template.metadata).name },
    spec: template.spec,
  }));
  if (templates.length === 0) return null;
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: reduceMetadata(set),
    spec: { replicas, ordinals: isRecord(ordinals) ? ordinals : undefined, volumeClaimTemplates: templates },
  };
}
