import type { Claim } from '../kubernetes/claim.js';
import { ATTRIBUTES_CLASS, STORAGE_CLASS } from '../kubernetes/objects.js';
import type { Pod } from '../kubernetes/pod.js';
import { replicaClaimNames, templateFamily, type StatefulSet } from '../kubernetes/stateful-set.js';
import type { Volume } from '../kubernetes/volume.js';
import { OPERATION_KINDS } from '../operations/operation.js';
import { bucketsAround } from '../operations/pace.js';
import type { Change } from './change.js';
import {
  claimSlotKey,
  classKey,
  familyKey,
  familyKeyOf,
  handleKeyOf,
  objectKey,
  paceKey,
  podKey,
  setKey,
  volumeKey,
} from './keys.js';
import { alive, typeOf, type Key, type Slot, type Slots } from './slots.js';

// Which slots a fold will probably read, so that a store can fetch them in a few queries. These are only hints: a slot
// that they miss is fetched afterwards, and the batch is folded again if it exists.

type Hint = Key | undefined;

export function keysForChange(change: Change): Hint[] {
  if (change.type === 'statement') return [];
  const own = objectKey(change.entry);
  switch (change.type) {
    case 'claim':
      return [own, ...aroundClaim(change.view)];
    case 'volume':
      return [own, ...aroundVolume(change.view)];
    case 'pod':
      return [own, ...aroundPod(change.view)];
    case 'set':
      return [own, ...aroundSet(change.view)];
    case 'event':
      return [
        objectKey(change.view.about),
        change.view.volumeName === undefined ? undefined : volumeKey(change.view.volumeName),
      ];
    default:
      return [own];
  }
}

export function keysAroundSlot(key: Key, slot: Slot): Hint[] {
  const namespace = key.split('/', 2)[1] ?? '';
  const around = <View>(view: View | undefined, hints: (view: View) => Hint[]): Hint[] => (view ? hints(view) : []);
  switch (typeOf(key)) {
    case 'claim': {
      const { tracked, history, users } = slot as Slots['claim'];
      const paces = (claim: Claim): Hint[] =>
        history.operations.flatMap(({ kind, end, requested, seenAt }) =>
          end ? [] : bucketsAround(requested.at ?? seenAt).map((bucket) => paceKey(kind, claim, bucket)),
        );
      const pods = users.length === 1 ? users.map(({ name }) => podKey(namespace, name)) : [];
      return [...around(tracked?.view, aroundClaim), ...around(tracked?.view, paces), ...pods];
    }
    case 'volume': {
      const { tracked, claimedBy } = slot as Slots['volume'];
      return [...around(tracked?.view, aroundVolume), ...(claimedBy as Key[])];
    }
    case 'pod':
      return around(alive(slot as Slots['pod']), aroundPod);
    case 'set':
      return around(alive(slot as Slots['set']), aroundSet);
    case 'family':
      return (slot as Slots['family']).sets.map((name) => setKey(namespace, name));
    default:
      return [];
  }
}

/** The pace slots that requests made in a batch would read. */
export function paceKeysFor(changes: Change[]): Hint[] {
  return changes.flatMap((change) =>
    change.type === 'claim'
      ? OPERATION_KINDS.filter((kind) => isWanting(kind, change.view)).flatMap((kind) =>
          bucketsAround(change.entry.observedAt).map((bucket) => paceKey(kind, change.view, bucket)),
        )
      : [],
  );
}

const isWanting = (kind: string, claim: Claim): boolean =>
  claim.capacity !== undefined &&
  (kind === 'resize' ? claim.request !== claim.capacity : claim.wantedClass !== claim.currentClass);

const named = (kind: string, name: string | undefined): Hint => (name === undefined ? undefined : classKey(kind, name));

const aroundClaim = (claim: Claim): Hint[] => [
  claim.volumeName === undefined ? undefined : volumeKey(claim.volumeName),
  named(STORAGE_CLASS, claim.storageClass),
  named(ATTRIBUTES_CLASS, claim.wantedClass),
  familyKeyOf(claim),
];

const aroundVolume = (volume: Volume): Hint[] => [
  volume.claimRef && claimSlotKey(volume.claimRef.namespace, volume.claimRef.name),
  familyKeyOf(volume.claimRef),
  named(STORAGE_CLASS, volume.storageClass),
  handleKeyOf(volume),
];

const aroundPod = (pod: Pod): Hint[] => pod.claims.map(({ claim }) => claimSlotKey(pod.namespace, claim));

const aroundSet = (set: StatefulSet): Hint[] =>
  set.templates.flatMap((template) => [
    familyKey(set.namespace, templateFamily(set, template)),
    ...replicaClaimNames(set, template).map((name) => claimSlotKey(set.namespace, name)),
  ]);
