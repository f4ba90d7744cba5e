import type { ClaimContext, PodContext, SetContext, Surroundings, User, VolumeContext } from '../anomalies/context.js';
import { MAX_NAMED } from '../anomalies/evidence.js';
import type { Kubectl } from '../anomalies/kubectl.js';
import type { Claim } from '../kubernetes/claim.js';
import { uidFits } from '../kubernetes/metadata.js';
import type { Pod } from '../kubernetes/pod.js';
import { isReplicaClaim, replicaClaimNames, type StatefulSet } from '../kubernetes/stateful-set.js';
import type { Volume } from '../kubernetes/volume.js';
import { isCovered } from '../log/coverage.js';
import { isResizeFailure, type EventTrack } from '../operations/event-track.js';
import { bucketsAround } from '../operations/pace.js';
import { situationOf } from '../operations/situation.js';
import { claimSlotKey, classKey, COVERAGE_KEY, familyKeyOf, handleKeyOf, paceKey, setKey, volumeKey } from './keys.js';
import { changeAsOf } from './shared.js';
import { alive, type ClaimSlot, type VolumeSlot } from './slots.js';
import type { State } from './state.js';

/** What lies around a subject as of an entry. The shared slots that its rules consult are added to `reads`. */
export function surroundings(state: State, kubectl: Kubectl, seq: number, reads: string[]): Surroundings {
  const coverage = changeAsOf(state.read(COVERAGE_KEY), seq)?.value ?? [];
  reads.push(COVERAGE_KEY);
  return {
    kubectl,
    covers: (kind, namespace) => isCovered(coverage, kind, namespace),
    classNamed(kind, name) {
      if (name === undefined || !isCovered(coverage, kind, null)) return undefined;
      const key = classKey(kind, name);
      if (!reads.includes(key)) reads.push(key);
      const change = changeAsOf(state.read(key), seq);
      return change?.value ? { found: change.value } : { deletedAt: change?.at };
    },
    twinsOf(volume) {
      const all = state.read(handleKeyOf(volume))?.volumes ?? [];
      return all.length > MAX_NAMED + 1 ? 'many' : all.filter((name) => name !== volume.name);
    },
    paceAround: (kind, claim, requestedAt) =>
      bucketsAround(requestedAt).flatMap((bucket) => state.read(paceKey(kind, claim, bucket))?.streaks ?? []),
  };
}

const belongsTo = ({ claimRef }: Volume, claim: Claim): boolean =>
  !claimRef ||
  (claimRef.name === claim.name && claimRef.namespace === claim.namespace && uidFits(claimRef.uid, claim.uid));

export function volumeOf(state: State, claim: Claim): Volume | undefined {
  const volume = claim.volumeName === undefined ? undefined : alive(state.read(volumeKey(claim.volumeName)));
  return volume && belongsTo(volume, claim) ? volume : undefined;
}

/** Whether a pod's Event is about this claim, and not about another of its volumes or a ConfigMap. */
function concerns(event: EventTrack, user: User, volumeName: string | undefined): boolean {
  if (event.volumeName !== undefined) return event.volumeName === volumeName || event.volumeName === user.volume;
  const message = event.message ?? '';
  const unmounted = /unmounted volumes=\[([^\]]*)\]/.exec(message)?.[1];
  if (unmounted !== undefined) return unmounted.split(' ').includes(user.volume);
  if (volumeName !== undefined && message.includes(volumeName)) return true;
  return user.first && !/\bpvc-[\da-f]{8}|configmap|secret "|projected|kube-api-access/i.test(message);
}

function usersOf(slot: ClaimSlot, volumeName: string | undefined): User[] {
  return slot.users.map((user) =>
    user.events.length === 0
      ? user
      : { ...user, events: user.events.filter((event) => concerns(event, user, volumeName)) },
  );
}

/** The Events that bear on one claim's operations. A name can have had several claims. */
export function eventsOf(
  state: State,
  slot: ClaimSlot,
  claimUid: string,
  volumeName: string | undefined,
): EventTrack[] {
  const onVolume = volumeName === undefined ? [] : (state.read(volumeKey(volumeName))?.events ?? []);
  const onPods = slot.tracked?.view.uid === claimUid ? usersOf(slot, volumeName).flatMap(({ events }) => events) : [];
  return [
    ...slot.events.filter(({ aboutUid }) => uidFits(aboutUid, claimUid)),
    ...onVolume.filter(({ onPod }) => onPod),
    ...onPods.filter((event) => isResizeFailure(event) && !onVolume.some(({ uid }) => uid === event.uid)),
  ];
}

export function claimContext(state: State, around: Surroundings, slot: ClaimSlot, claim: Claim): ClaimContext {
  const { history, phaseSince, terminatingSince, unusedSince } = slot;
  const events = eventsOf(state, slot, claim.uid, claim.volumeName);
  return {
    around,
    claim,
    history,
    volume: volumeOf(state, claim),
    events,
    users: usersOf(slot, claim.volumeName),
    phaseSince,
    terminatingSince,
    unusedSince,
    resize: situationOf('resize', history, events),
    modify: situationOf('modify', history, events),
  };
}

export function volumeContext(state: State, around: Surroundings, slot: VolumeSlot, volume: Volume): VolumeContext {
  const { claimRef } = volume;
  const tracked = claimRef && state.read(claimSlotKey(claimRef.namespace, claimRef.name))?.tracked;
  const claim = tracked?.view.volumeName === volume.name && belongsTo(volume, tracked.view) ? tracked.view : undefined;
  return {
    around,
    volume,
    claim: tracked?.goneAt === undefined ? claim : undefined,
    claimGone: claim !== undefined && tracked?.goneAt !== undefined,
    events: slot.events.filter(({ onPod, aboutUid }) => !onPod && uidFits(aboutUid, volume.uid)),
    wasRetained: slot.wasRetained === true,
    retainingSet: claim && volume.reclaimPolicy === 'Delete' ? retainingSet(state, claim) : undefined,
    phaseSince: slot.phaseSince,
    terminatingSince: slot.terminatingSince,
  };
}

function retainingSet(state: State, claim: Claim): string | undefined {
  const family = state.read(familyKeyOf(claim));
  if (!family?.retained.length) return undefined;
  return family.sets.find((name) => {
    const set = alive(state.read(setKey(claim.namespace, name)));
    return set && isReplicaClaim(set, claim.name);
  });
}

export function podContext(state: State, around: Surroundings, pod: Pod): PodContext {
  const mounts =
    pod.claims.length < 2
      ? []
      : pod.claims.flatMap(({ claim: name }) => {
          const claim = alive(state.read(claimSlotKey(pod.namespace, name)));
          const volume = claim && volumeOf(state, claim);
          return claim && volume ? [{ claim, volume }] : [];
        });
  return { around, pod, mounts };
}

export function setContext(state: State, around: Surroundings, set: StatefulSet): SetContext {
  const templates = set.templates.map((template) => ({
    template,
    members: replicaClaimNames(set, template).flatMap((name) => {
      const slot = state.read(claimSlotKey(set.namespace, name));
      const claim = alive(slot);
      return claim && claim.deletionRequestedAt === undefined ? [{ claim, activeAt: slot?.activeAt }] : [];
    }),
  }));
  return { around, set, templates };
}
