import { record } from '#domain/kubernetes/fields';
import { ATTRIBUTES_CLASS, CLAIM, STORAGE_CLASS, VOLUME, type Kind, type KubeObject } from '#domain/kubernetes/objects';

/** The kind of an excerpt that does not state it, from fields that only that kind has. */
export function guessKind(object: KubeObject): Kind | undefined {
  const spec = record(object.spec);
  const status = record(object.status);
  if (typeof object.provisioner === 'string') return STORAGE_CLASS;
  if (typeof object.driverName === 'string' && object.parameters) return ATTRIBUTES_CLASS;
  if (object.involvedObject ?? object.regarding) return 'Event';
  if (spec.volumeClaimTemplates) return 'StatefulSet';
  if (spec.containers ?? spec.volumes) return 'Pod';
  if (spec.persistentVolumeReclaimPolicy ?? spec.claimRef ?? record(spec.capacity).storage) return VOLUME;
  const sized = record(record(spec.resources).requests).storage ?? record(status.capacity).storage;
  return (sized ?? status.allocatedResourceStatuses ?? status.modifyVolumeStatus) ? CLAIM : undefined;
}
