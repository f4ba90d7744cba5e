import { earliest, latest } from '../time.js';
import { alive, EMPTY_SLOTS, isSubject, typeOf, type Key, type Slot, type Slots, type SlotType } from './slots.js';

/** The slots that a fold works on. `load` is asked once for each; a store answers from what it fetched beforehand. */
export class State {
  private readonly slots = new Map<Key, Slot | undefined>();
  /** What must be written back. A key whose slot is undefined was removed. */
  readonly changed = new Set<Key>();

  constructor(private readonly load?: (key: Key) => Slot | undefined) {}

  read<Type extends SlotType>(key: Key<Type> | undefined): Slots[Type] | undefined {
    if (key === undefined) return undefined;
    let slot = this.slots.get(key);
    if (!slot && this.load && !this.slots.has(key)) {
      slot = this.load(key);
      this.slots.set(key, slot);
    }
    return slot as Slots[Type] | undefined;
  }

  edit<Type extends SlotType>(key: Key<Type>): Slots[Type] {
    let slot = this.read(key);
    if (!slot) {
      slot = EMPTY_SLOTS[typeOf(key)]();
      this.slots.set(key, slot);
    }
    this.changed.add(key);
    return slot;
  }

  remove(key: Key): void {
    this.slots.set(key, undefined);
    this.changed.add(key);
  }

  keys(): Key[] {
    return [...this.slots].flatMap(([key, slot]) => (slot ? [key] : []));
  }
}

/** The watermark at which a slot needs attention, even if no entry concerns it. */
export const dueOf = (slot: Slot): number | undefined =>
  isSubject(slot) ? earliest(...slot.watches.map(({ due }) => due)) : undefined;

/** Since when a slot has held nothing that exists, so that retention may remove it. */
export function idleSince(slot: Slot): number | undefined {
  if ('streaks' in slot) return latest(...slot.streaks.map(({ until }) => until));
  if (!isSubject(slot)) return 'tracked' in slot ? slot.tracked?.goneAt : undefined;
  if (alive<unknown>(slot)) return undefined;
  // Where volumes cannot be read, the slot of one that was never seen still links its claim to its pods' failures.
  const isNamed =
    ('users' in slot && slot.users.length > 0) || ('claimedBy' in slot && slot.claimedBy.length > 0 && !slot.tracked);
  return isNamed ? undefined : slot.touchedAt;
}
