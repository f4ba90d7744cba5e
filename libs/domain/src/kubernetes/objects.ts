export const CLAIM = 'PersistentVolumeClaim';
export const VOLUME = 'PersistentVolume';
export const STORAGE_CLASS = 'StorageClass';
export const ATTRIBUTES_CLASS = 'VolumeAttributesClass';

export const KINDS = [CLAIM, VOLUME, STORAGE_CLASS, ATTRIBUTES_CLASS, 'Pod', 'StatefulSet', 'Event'] as const;
export type Kind = (typeof KINDS)[number];

export const isKind = (kind: unknown): kind is Kind => KINDS.includes(kind as Kind);

export const isNamespaced = (kind: Kind): boolean =>
  kind !== VOLUME && kind !== STORAGE_CLASS && kind !== ATTRIBUTES_CLASS;

/** An object as the API server or a file gave it. Nothing about its fields is promised: read them through `fields.ts`. */
export type KubeObject = Record<string, unknown>;

export interface ObjectRef {
  kind: string;
  namespace: string | null;
  name: string;
  uid: string;
}
