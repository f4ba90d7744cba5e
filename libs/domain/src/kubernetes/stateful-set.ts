import { countIn, record, records, text } from './fields.js';
import { readMetadata, type Metadata } from './metadata.js';
import type { KubeObject } from './objects.js';
import { readQuantity } from './quantity.js';

/** Replicas past this many are not compared with their set. */
export const MAX_REPLICAS = 5000;

export interface ClaimTemplate {
  name: string;
  request?: string;
}

export interface StatefulSet extends Metadata {
  namespace: string;
  replicas: number;
  firstOrdinal: number;
  templates: ClaimTemplate[];
}

/** Throws `UnreadableObject` for a size that is none. */
export function readStatefulSet(object: KubeObject): StatefulSet {
  const spec = record(object.spec);
  const metadata = readMetadata(object);
  return {
    ...metadata,
    namespace: metadata.namespace ?? 'default',
    replicas: countIn(spec.replicas) ?? 1,
    firstOrdinal: countIn(record(spec.ordinals).start) ?? 0,
    templates: records(spec.volumeClaimTemplates).map((template, index) => ({
      name: text(record(template.metadata).name) ?? '',
      request: readQuantity(
        record(record(record(template.spec).resources).requests).storage,
        `spec.volumeClaimTemplates[${index}].spec.resources.requests.storage`,
      ),
    })),
  };
}

/** A set's claims are named `<template>-<set>-<ordinal>`. The part before the ordinal is their family. */
export const templateFamily = (set: StatefulSet, template: ClaimTemplate): string => `${template.name}-${set.name}`;

export const claimFamily = (claimName: string): string | undefined =>
  /^(.+-.+)-(?:0|[1-9]\d{0,8})$/.exec(claimName)?.[1];

/** The claims of the present replicas. Those that a scale-down left behind are not among them. */
export const replicaClaimNames = (set: StatefulSet, template: ClaimTemplate): string[] =>
  Array.from(
    { length: Math.min(set.replicas, MAX_REPLICAS) },
    (_, index) => `${templateFamily(set, template)}-${set.firstOrdinal + index}`,
  );

export function isReplicaClaim(set: StatefulSet, claimName: string): boolean {
  const family = claimFamily(claimName);
  const index = Number(claimName.slice(claimName.lastIndexOf('-') + 1)) - set.firstOrdinal;
  const isReplica = index >= 0 && index < Math.min(set.replicas, MAX_REPLICAS);
  return isReplica && set.templates.some((template) => templateFamily(set, template) === family);
}
