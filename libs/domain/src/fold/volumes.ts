import { MAX_NAMED } from '../anomalies/evidence.js';
import { claimFamily, MAX_REPLICAS, replicaClaimNames } from '../kubernetes/stateful-set.js';
import type { Volume } from '../kubernetes/volume.js';
import { claimSlotKey, familyKeyOf, handleKeyOf, podKey, setKey, volumeKey } from './keys.js';
import { alive, type Key } from './slots.js';
import { setMember } from './sorted.js';
import { notePhases, previousOf, track, type Turn } from './turn.js';

export function foldVolume(turn: Turn, volume: Volume): void {
  const { entry } = turn;
  const slot = turn.touch(volumeKey(volume.name));
  const occupant = alive(slot);
  const previous = previousOf(slot, volume);
  const next = entry.type === 'DELETED' ? undefined : volume;
  const claims = touchClaimsOf(turn, volume.name);
  if (!previous || !next || String(previous.topology.zones) !== String(next.topology.zones)) {
    for (const key of claims) {
      const claim = turn.state.read(key);
      for (const user of claim?.users ?? []) turn.touch(podKey(claim?.tracked?.view.namespace ?? null, user.name));
    }
  }
  if (handleKeyOf(occupant) !== handleKeyOf(next)) {
    listHandle(turn, occupant, false);
    listHandle(turn, next, true);
  }
  const [wasRetaining, isRetaining] = [retainedClaim(occupant), retainedClaim(next)];
  if (wasRetaining?.name !== isRetaining?.name || wasRetaining?.namespace !== isRetaining?.namespace) {
    listRetained(turn, wasRetaining, false);
    listRetained(turn, isRetaining, true);
  }
  // Rebinding a retained volume, and then handing it back to its class's policy, is how data is moved on purpose.
  const isSameUse = previous?.claimRef?.uid === volume.claimRef?.uid || previous?.claimRef?.uid === undefined;
  slot.wasRetained = volume.reclaimPolicy === 'Retain' || (previous && isSameUse && slot.wasRetained) || undefined;
  notePhases(slot, volume, previous, entry, volume.phaseChangedAt);
  track(slot, turn.facts.volumes, volume, entry);
}

export function touchClaimsOf(turn: Turn, volumeName: string): Key<'claim'>[] {
  const keys = (turn.state.read(volumeKey(volumeName))?.claimedBy ?? []) as Key<'claim'>[];
  for (const key of keys) turn.touch(key);
  return keys;
}

function listHandle(turn: Turn, volume: Volume | undefined, listed: boolean): void {
  const key = handleKeyOf(volume);
  if (!volume || !key) return;
  const { volumes } = turn.state.edit(key);
  // Past a few, anomalies no longer name the others, so that one more does not concern them all.
  for (const name of volumes.length <= MAX_NAMED + 2 ? volumes : []) {
    turn.touch(volumeKey(name));
    touchClaimsOf(turn, name);
  }
  setMember(volumes, volume.name, listed);
  if (volumes.length === 0) turn.state.remove(key);
}

const retainedClaim = (volume: Volume | undefined): Volume['claimRef'] =>
  volume?.reclaimPolicy === 'Retain' && volume.phase === 'Bound' ? volume.claimRef : undefined;

function listRetained(turn: Turn, claim: Volume['claimRef'], listed: boolean): void {
  const key = familyKeyOf(claim);
  if (!claim || !key) return;
  const family = turn.state.edit(key);
  if (listed && family.retained.length >= MAX_REPLICAS) return;
  if (family.retained.length <= 1) {
    for (const name of family.sets) touchVolumesOfSet(turn, setKey(claim.namespace, name), claimFamily(claim.name));
  }
  setMember(family.retained, claim.name, listed);
  if (family.retained.length + family.sets.length === 0) turn.state.remove(key);
}

function touchVolumesOfSet(turn: Turn, key: Key<'set'>, family: string | undefined): void {
  const set = alive(turn.state.read(key));
  const template = set?.templates.find(({ name }) => `${name}-${set.name}` === family);
  if (set && template) touchVolumesOf(turn, set.namespace, replicaClaimNames(set, template));
}

export function touchVolumesOf(turn: Turn, namespace: string, claimNames: string[]): void {
  for (const name of claimNames) {
    const volumeName = alive(turn.state.read(claimSlotKey(namespace, name)))?.volumeName;
    if (volumeName !== undefined) turn.touch(volumeKey(volumeName));
  }
}
