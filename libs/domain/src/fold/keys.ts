import { deriveId } from '../id.js';
import type { Claim } from '../kubernetes/claim.js';
import { ATTRIBUTES_CLASS, CLAIM, STORAGE_CLASS, VOLUME, type ObjectRef } from '../kubernetes/objects.js';
import { claimFamily } from '../kubernetes/stateful-set.js';
import { diskIdentity, type Volume } from '../kubernetes/volume.js';
import type { OperationKind } from '../operations/operation.js';
import type { Key } from './slots.js';

export const COVERAGE_KEY: Key<'coverage'> = 'coverage/';

export const claimSlotKey = (namespace: string | null, name: string): Key<'claim'> => `claim/${namespace}/${name}`;
export const volumeKey = (name: string): Key<'volume'> => `volume/${name}`;
export const podKey = (namespace: string | null, name: string): Key<'pod'> => `pod/${namespace}/${name}`;
export const setKey = (namespace: string | null, name: string): Key<'set'> => `set/${namespace}/${name}`;
export const classKey = (kind: string, name: string): Key<'class'> => `class/${kind}/${name}`;
export const familyKey = (namespace: string, family: string): Key<'family'> => `family/${namespace}/${family}`;

export function familyKeyOf(claim: { namespace: string; name: string } | undefined): Key<'family'> | undefined {
  const family = claim && claimFamily(claim.name);
  return claim && family ? familyKey(claim.namespace, family) : undefined;
}

const LONGEST_PLAIN_HANDLE = 300;

/** Only CSI promises that a handle names one disk. */
export function handleKeyOf(volume: Volume | undefined): Key<'handle'> | undefined {
  const handle = volume && diskIdentity(volume);
  if (handle === undefined) return undefined;
  return `handle/${handle.length > LONGEST_PLAIN_HANDLE ? deriveId(handle) : handle}`;
}

/** The resizer's queue is known from the claim alone, so that it does not depend on when the volume arrived. */
export const paceKey = (kind: OperationKind, claim: Claim, bucket: string): Key<'pace'> =>
  `pace/${bucket}/${kind}/${claim.migratedTo ?? claim.provisioner ?? claim.storageClass ?? ''}`;

/** The slot that holds an object. Events have none of their own. */
export function objectKey({
  kind,
  namespace,
  name,
}: Omit<ObjectRef, 'uid'>): Key<'claim' | 'volume' | 'pod' | 'set' | 'class'> | undefined {
  if (kind === CLAIM) return claimSlotKey(namespace, name);
  if (kind === VOLUME) return volumeKey(name);
  if (kind === 'Pod') return podKey(namespace, name);
  if (kind === 'StatefulSet') return setKey(namespace, name);
  return kind === STORAGE_CLASS || kind === ATTRIBUTES_CLASS ? classKey(kind, name) : undefined;
}
