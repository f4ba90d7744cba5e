import type { Watch } from '../anomalies/watches.js';
import type { Claim } from '../kubernetes/claim.js';
import type { VolumeClass } from '../kubernetes/classes.js';
import type { Pod } from '../kubernetes/pod.js';
import type { StatefulSet } from '../kubernetes/stateful-set.js';
import type { Volume } from '../kubernetes/volume.js';
import type { Coverage } from '../log/entry.js';
import type { EventTrack } from '../operations/event-track.js';
import { emptyHistory, type ClaimHistory } from '../operations/history.js';
import type { Streak } from '../operations/pace.js';
import type { ClassFacts, Phases, User } from '../anomalies/context.js';
import type { Tracked } from './facts.js';

// The fold's state is a map of slots, each found by name. A slot can exist before its object and after it, since what
// refers to an object may arrive in any order. Slots are stored as JSON: changing their shape needs a rebuild.

/** What can have anomalies. */
export interface Subject<View> {
  tracked?: Tracked<View>;
  watches: Watch[];
  /** The shared slots that its rules read last time, and the entry up to which it has seen their changes. */
  reads: string[];
  asOf: number;
  /** The latest entry that concerned it. */
  touchedAt: number;
}

export interface ClaimSlot extends Subject<Claim>, Phases {
  history: ClaimHistory;
  events: EventTrack[];
  users: User[];
  unusedSince?: number;
  /** When its size was last requested, or that request last made progress. */
  activeAt?: number;
}

export interface VolumeSlot extends Subject<Volume>, Phases {
  /** Its own, and the resize failures that pods report about it, which must outlive those pods. */
  events: EventTrack[];
  /** The keys of the claims that name it. */
  claimedBy: string[];
  wasRetained?: true;
}

export interface PodSlot extends Subject<Pod> {
  events: EventTrack[];
  runningSince?: number;
}

/** A value that many subjects read. It keeps its changes, so that each subject can go through them when its turn comes. */
export interface Shared<Value> {
  changes: { seq: number; at: number; watermark: number | null; value: Value }[];
}

export interface Slots {
  claim: ClaimSlot;
  volume: VolumeSlot;
  pod: PodSlot;
  set: Subject<StatefulSet>;
  class: Shared<ClassFacts | null> & { tracked?: Tracked<VolumeClass> };
  coverage: Shared<Coverage[]>;
  /** The claims whose names differ only in the ordinal: the sets that own them, and those on a retained volume. */
  family: { sets: string[]; retained: string[] };
  /** The volumes with one driver and handle. */
  handle: { volumes: string[] };
  pace: { streaks: Streak[] };
}

export type SlotType = keyof Slots;
export type Slot = Slots[SlotType];
export type Key<Type extends SlotType = SlotType> = `${Type}/${string}`;
export type SubjectKey = Key<'claim' | 'volume' | 'pod' | 'set'>;

const subject = (): Subject<never> => ({ watches: [], reads: [], asOf: 0, touchedAt: 0 });

export const EMPTY_SLOTS: { [Type in SlotType]: () => Slots[Type] } = {
  claim: () => Object.assign(subject(), { history: emptyHistory(), events: [], users: [] }),
  volume: () => Object.assign(subject(), { events: [], claimedBy: [] }),
  pod: () => Object.assign(subject(), { events: [] }),
  set: subject,
  class: () => ({ changes: [] }),
  coverage: () => ({ changes: [] }),
  family: () => ({ sets: [], retained: [] }),
  handle: () => ({ volumes: [] }),
  pace: () => ({ streaks: [] }),
};

export const typeOf = <Type extends SlotType>(key: Key<Type>): Type => key.slice(0, key.indexOf('/')) as Type;

export const isSubject = (slot: Slot): slot is Slots['claim' | 'volume' | 'pod' | 'set'] => 'watches' in slot;

/** The object of a slot, while it exists. */
export const alive = <View>(slot: { tracked?: Tracked<View> } | undefined): View | undefined =>
  slot?.tracked?.goneAt === undefined ? slot?.tracked?.view : undefined;

export const isSubjectKey = (key: Key): key is SubjectKey => /^(claim|volume|pod|set)\//.test(key);
