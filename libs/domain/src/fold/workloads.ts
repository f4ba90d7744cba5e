import type { User } from '../anomalies/context.js';
import { uidFits } from '../kubernetes/metadata.js';
import type { Pod } from '../kubernetes/pod.js';
import { replicaClaimNames, templateFamily, type StatefulSet } from '../kubernetes/stateful-set.js';
import { evidenceTime } from '../operations/version.js';
import { claimSlotKey, familyKey, podKey, setKey } from './keys.js';
import { alive, type PodSlot } from './slots.js';
import { replaceNamed, setMember } from './sorted.js';
import { previousOf, track, type Turn } from './turn.js';
import { touchVolumesOf } from './volumes.js';

export function foldPod(turn: Turn, pod: Pod): void {
  const { entry } = turn;
  const slot = turn.touch(podKey(pod.namespace, pod.name));
  const occupant = alive(slot);
  const previous = previousOf(slot, pod);
  if (pod.phase !== 'Running') slot.runningSince = undefined;
  else if (!previous) slot.runningSince = evidenceTime(pod.startedAt ?? pod.createdAt, entry);
  else if (previous.phase !== 'Running') slot.runningSince = entry.observedAt;
  track(slot, turn.facts.pods, pod, entry);
  tellClaims(turn, slot, [...(occupant?.claims ?? []), ...pod.claims]);
}

/** Each claim holds a copy of what it needs of its pods, so that judging it loads none of them. */
export function tellClaims(turn: Turn, slot: PodSlot, claims: Pod['claims']): void {
  if (!slot.tracked) return;
  const { namespace, name } = slot.tracked.view;
  for (const claimName of new Set(claims.map(({ claim }) => claim))) {
    const claim = turn.touch(claimSlotKey(namespace, claimName));
    const before = replaceNamed(claim.users, (user) => user.name, name, userOf(slot, claimName, turn));
    if (before && isRunning(before) && !claim.users.some(isRunning)) claim.unusedSince = turn.entry.observedAt;
  }
}

const isRunning = ({ phase }: User): boolean => phase === 'Running';

function userOf(slot: PodSlot, claimName: string, { entry }: Turn): User | undefined {
  const pod = alive(slot);
  const mount = pod?.claims.find(({ claim }) => claim === claimName);
  if (!pod || !mount) return undefined;
  return {
    name: pod.name,
    node: pod.node,
    phase: pod.phase,
    mounted: pod.mounted,
    gated: pod.gated,
    readOnly: pod.claims.every(({ claim, readOnly }) => claim !== claimName || readOnly) || undefined,
    createdAt: evidenceTime(pod.createdAt, entry),
    runningSince: slot.runningSince,
    volume: mount.volume,
    first: pod.claims[0] === mount,
    events: slot.events.filter(({ aboutUid }) => uidFits(aboutUid, pod.uid)),
  };
}

export function foldStatefulSet(turn: Turn, set: StatefulSet): void {
  const slot = turn.touch(setKey(set.namespace, set.name));
  const occupant = alive(slot);
  const memberships = [
    ...(occupant ? [{ set: occupant, listed: false }] : []),
    { set, listed: turn.entry.type !== 'DELETED' },
  ].flatMap((version) =>
    version.set.templates.map((template) => ({
      key: familyKey(set.namespace, templateFamily(set, template)),
      claims: replicaClaimNames(version.set, template),
      listed: version.listed,
    })),
  );
  for (const { key, claims } of memberships) {
    if (turn.state.read(key)?.retained.length) touchVolumesOf(turn, set.namespace, claims);
  }
  for (const { key, listed } of memberships) {
    const family = turn.state.edit(key);
    setMember(family.sets, set.name, listed);
    if (family.sets.length + family.retained.length === 0) turn.state.remove(key);
  }
  track(slot, turn.facts.statefulSets, set, turn.entry);
}
