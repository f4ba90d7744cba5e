import type { Phases } from '../anomalies/context.js';
import type { WatchSettings } from '../anomalies/watches.js';
import type { Metadata } from '../kubernetes/metadata.js';
import type { ObjectEntry } from '../log/entry.js';
import { evidenceTime } from '../operations/version.js';
import type { Ending, Facts, Tracked } from './facts.js';
import { alive, type Key, type Slots } from './slots.js';
import type { State } from './state.js';

export interface FoldSettings extends WatchSettings {
  /** The kubeconfig context that printed commands name. */
  context: string | null;
}

/** The taking in of one entry. */
export interface Turn {
  entry: ObjectEntry;
  settings: FoldSettings;
  state: State;
  facts: Facts;
  /**
   * Brings a subject up to this entry, and has its rules applied after it. Call it before changing anything that those
   * rules read: that is what makes the result the same whenever the subject's deadlines happen to be looked at.
   */
  touch<Type extends 'claim' | 'volume' | 'pod' | 'set'>(key: Key<Type>): Slots[Type];
}

interface Holder<View> {
  tracked?: Tracked<View>;
}

export function endTracking<View extends Metadata>(
  slot: Holder<View>,
  facts: Map<string, Tracked<View>>,
  { seq, observedAt }: { seq: number; observedAt: number },
  ending: Ending,
): void {
  if (!slot.tracked || !alive(slot)) return;
  slot.tracked = { ...slot.tracked, lastSeq: seq, goneAt: observedAt, ending };
  facts.set(slot.tracked.view.uid, slot.tracked);
}

export function track<View extends Metadata>(
  slot: Holder<View>,
  facts: Map<string, Tracked<View>>,
  view: View,
  entry: ObjectEntry,
): void {
  const { seq, observedAt } = entry;
  // A name has one object at a time, so a new uid shows that a deletion was missed.
  if (slot.tracked?.view.uid !== view.uid) endTracking(slot, facts, entry, 'inferred');
  const known = slot.tracked?.view.uid === view.uid ? slot.tracked : undefined;
  slot.tracked = {
    view,
    firstSeq: known?.firstSeq ?? seq,
    firstSeenAt: known?.firstSeenAt ?? observedAt,
    lastSeq: seq,
    lastSeenAt: observedAt,
  };
  facts.set(view.uid, slot.tracked);
  if (entry.type === 'DELETED') endTracking(slot, facts, entry, entry.origin === 'inferred' ? 'inferred' : 'deleted');
}

/** The version before this one, if it is of the same object. */
export function previousOf<View extends Metadata>(slot: Holder<View> | undefined, view: View): View | undefined {
  const current = alive(slot);
  return current?.uid === view.uid ? current : undefined;
}

type Phased = Metadata & { phase?: string };

export function notePhases(
  slot: Phases,
  view: Phased,
  previous: Phased | undefined,
  entry: ObjectEntry,
  evidence?: number,
): void {
  if (!previous) {
    slot.phaseSince = evidenceTime(evidence, entry);
    slot.terminatingSince = evidenceTime(view.deletionRequestedAt, entry);
    return;
  }
  if (previous.phase !== view.phase) slot.phaseSince = entry.observedAt;
  if (previous.deletionRequestedAt !== view.deletionRequestedAt) slot.terminatingSince = entry.observedAt;
}
