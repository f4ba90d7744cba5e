import { isRecord, record, records, text, time } from './fields.js';
import { readMetadata, type Metadata } from './metadata.js';
import type { KubeObject } from './objects.js';

export interface PodClaim {
  /** The pod's own name for the volume. */
  volume: string;
  claim: string;
}

export interface Pod extends Metadata {
  node?: string;
  phase?: string;
  startedAt?: number;
  claims: PodClaim[];
}

export function podClaims(pod: KubeObject): PodClaim[] {
  const podName = text(record(pod.metadata).name) ?? '';
  return records(record(pod.spec).volumes).flatMap((source) => {
    const volume = text(source.name) ?? '';
    // Kubernetes names the claim of a generic ephemeral volume after the pod and the volume.
    const claim = isRecord(source.ephemeral)
      ? `${podName}-${volume}`
      : text(record(source.persistentVolumeClaim).claimName);
    return claim === undefined ? [] : [{ volume, claim }];
  });
}

export function readPod(object: KubeObject): Pod {
  const status = record(object.status);
  return Object.assign(readMetadata(object), {
    node: text(record(object.spec).nodeName),
    phase: text(status.phase),
    startedAt: time(status.startTime),
    claims: podClaims(object),
  });
}
