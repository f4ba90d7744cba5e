import { isRecord, record, records, text, time } from './fields.js';
import { readMetadata, type Metadata } from './metadata.js';
import type { KubeObject } from './objects.js';

export interface PodClaim {
  /** The pod's own name for the volume. */
  volume: string;
  claim: string;
  readOnly?: true;
}

export interface Pod extends Metadata {
  node?: string;
  phase?: string;
  startedAt?: number;
  /** It is still pending, but not for its volumes. */
  mounted?: true;
  /** A scheduling gate holds it back, so the scheduler has not asked for its volumes. */
  gated?: true;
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
    const readOnly = record(source.persistentVolumeClaim).readOnly === true || undefined;
    return claim === undefined ? [] : [{ volume, claim, readOnly }];
  });
}

export function schedulingGates(pod: KubeObject): KubeObject[] | undefined {
  const gates = records(record(pod.spec).schedulingGates);
  return gates.length > 0 ? gates : undefined;
}

export function readPod(object: KubeObject): Pod {
  const status = record(object.status);
  return Object.assign(readMetadata(object), {
    node: text(record(object.spec).nodeName),
    phase: text(status.phase),
    startedAt: time(status.startTime),
    mounted: isPastMounting(status) || undefined,
    gated: schedulingGates(object) && (true as const),
    claims: podClaims(object),
  });
}

const BEFORE_MOUNTING: unknown[] = [undefined, 'ContainerCreating', 'PodInitializing'];

/** The kubelet touches no container, nor its image, before all volumes are mounted. `mounted` is the reduced form's. */
export function isPastMounting(status: KubeObject): boolean {
  if (status.phase !== 'Pending') return false;
  const states = [...records(status.initContainerStatuses), ...records(status.containerStatuses)].map(({ state }) =>
    record(state),
  );
  const hasBegun = ({ running, terminated, waiting }: KubeObject): boolean =>
    isRecord(running ?? terminated) || !BEFORE_MOUNTING.includes(record(waiting).reason);
  return status.mounted === true || states.some(hasBegun);
}
