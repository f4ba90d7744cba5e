import type { StorageEvent } from '../kubernetes/event.js';
import { CLAIM, VOLUME } from '../kubernetes/objects.js';
import { isResizeFailure, isTelling, noteEvent, RESIZE_SUCCESSES } from '../operations/event-track.js';
import { evidenceTime } from '../operations/version.js';
import { markActive } from './claims.js';
import { claimSlotKey, podKey, volumeKey } from './keys.js';
import { alive } from './slots.js';
import type { Turn } from './turn.js';
import { touchClaimsOf } from './volumes.js';
import { tellClaims } from './workloads.js';

export function foldEvent(turn: Turn, event: StorageEvent): void {
  const { entry } = turn;
  turn.facts.events.set(event.uid, { event, seq: entry.seq, observedAt: entry.observedAt });
  if (!isTelling(event)) return;
  const { kind, namespace, name } = event.about;
  if (kind === CLAIM) {
    const slot = turn.touch(claimSlotKey(namespace, name));
    markActive(turn, slot, { namespace: namespace ?? 'default', name }, evidenceTime(activityIn(event), entry));
    slot.events = noteEvent(slot.events, event, entry);
  } else if (kind === VOLUME) {
    noteOnVolume(turn, name, event);
  } else if (kind === 'Pod') {
    if (event.volumeName !== undefined && isResizeFailure(event)) noteOnVolume(turn, event.volumeName, event);
    if (RESIZE_SUCCESSES.includes(event.reason)) return;
    const slot = turn.touch(podKey(namespace, name));
    slot.events = noteEvent(slot.events, event, entry);
    tellClaims(turn, slot, alive(slot)?.claims ?? []);
  }
}

function noteOnVolume(turn: Turn, name: string, event: StorageEvent): void {
  const slot = turn.touch(volumeKey(name));
  touchClaimsOf(turn, name);
  slot.events = noteEvent(slot.events, event, turn.entry);
}

/** Repeats of the Events that announce work are retries, and no progress. */
function activityIn({ reason, firstAt, lastAt }: StorageEvent): number | undefined {
  if (RESIZE_SUCCESSES.includes(reason)) return lastAt;
  return reason === 'ExternalExpanding' || reason === 'Resizing' ? firstAt : undefined;
}
