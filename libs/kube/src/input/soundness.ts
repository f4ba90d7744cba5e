import { readClaim } from '#domain/kubernetes/claim';
import { isRecord, record, text } from '#domain/kubernetes/fields';
import { CLAIM, STORAGE_CLASS, VOLUME, type KubeObject } from '#domain/kubernetes/objects';
import { UnreadableObject } from '#domain/kubernetes/quantity';
import { readStatefulSet } from '#domain/kubernetes/stateful-set';
import { readVolume } from '#domain/kubernetes/volume';

export function nameOf(object: KubeObject): string {
  const { namespace, name } = record(object.metadata);
  const path = [text(namespace), text(name)].filter(Boolean).join('/');
  return path === '' ? `a ${String(object.kind)}` : `${String(object.kind)} ${path}`;
}

/** Why an object cannot be judged. The rules would pass over it, and that would read as good health. */
export function findFlaw(object: KubeObject): UnreadableObject | undefined {
  try {
    if (object.kind === 'StatefulSet') readStatefulSet(object);
    if (object.kind === VOLUME) readVolume(object);
    if (object.kind === CLAIM && readClaim(object).request === undefined && 'resources' in record(object.spec)) {
      return new UnreadableObject('spec.resources.requests.storage', 'is missing; check the indentation around it');
    }
  } catch (error) {
    if (error instanceof UnreadableObject) return error;
    throw error;
  }
  if ((object.kind === CLAIM || object.kind === VOLUME) && !isRecord(object.spec) && !isRecord(object.status)) {
    return new UnreadableObject('spec', 'is missing, and so is status; copy the whole object');
  }
  return undefined;
}

const PHASE = /^(?:Pending|Available|Bound|Released|Failed|Lost|Running|Succeeded|Unknown)$/;

/**
 * YAML has no closing bracket, but kubectl sorts keys, and the API server gives every object some fields that come late.
 * This names the one that the last object of a file lacks. Objects that people wrote or trimmed have no such promise.
 */
export function missingEnding(object: KubeObject): string | undefined {
  const { uid, resourceVersion } = record(object.metadata);
  if (object.kind === STORAGE_CLASS && !text(object.provisioner)) return 'provisioner';
  if (!uid || !resourceVersion) return undefined;
  if (object.kind === 'Event') return object.type === 'Normal' || object.type === 'Warning' ? undefined : 'type';
  if (object.kind !== CLAIM && object.kind !== VOLUME && object.kind !== 'Pod') return undefined;
  return PHASE.test(text(record(object.status).phase) ?? '') ? undefined : 'status.phase';
}
