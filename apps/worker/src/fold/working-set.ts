import type { EntityManager } from 'typeorm';
import type { Facts } from '#domain/fold/facts';
import { Fold } from '#domain/fold/fold';
import { COVERAGE_KEY } from '#domain/fold/keys';
import { keysAroundSlot } from '#domain/fold/prefetch';
import type { Key, Slot } from '#domain/fold/slots';
import { State } from '#domain/fold/state';
import type { FoldSettings } from '#domain/fold/turn';
import { writeFacts } from '#read-model/writes/facts';
import type { Generation } from '#read-model/writes/generations';
import { fetchSlots, saveState } from '#read-model/writes/slots';

// From a claim to its volume and family, and on to the family's StatefulSet and that set's other claims.
const PREFETCH_ROUNDS = 4;

/**
 * Runs the pure fold on stored state, and stores what comes of it. The slots that `hints` lead to are fetched first.
 * Any other that `work` reads counts as absent; if one turns out to exist, the work is done again.
 */
export async function foldStored(
  manager: EntityManager,
  generation: Generation,
  settings: FoldSettings,
  hints: (Key | undefined)[],
  work: (fold: Fold) => void,
): Promise<Facts> {
  const stored = new StoredSlots(manager, generation);
  await stored.fetch([COVERAGE_KEY, ...hints]);
  for (;;) {
    const missed: Key[] = [];
    const state = new State((key) => (stored.knows(key) ? stored.take(key) : void missed.push(key)));
    const fold = new Fold(state, settings);
    work(fold);
    const facts = fold.finish();
    if (await stored.fetch(missed)) continue;
    await saveState(manager, generation, state);
    await writeFacts(manager, generation, facts);
    return facts;
  }
}

class StoredSlots {
  private readonly texts = new Map<Key, string | undefined>();
  /** Parsed to find their neighbours, and not yet handed to a fold, which changes them. */
  private readonly untouched = new Map<Key, Slot>();

  constructor(
    private readonly manager: EntityManager,
    private readonly generation: Generation,
  ) {}

  knows(key: Key): boolean {
    return this.texts.has(key);
  }

  take(key: Key): Slot | undefined {
    const text = this.texts.get(key);
    const slot = this.untouched.get(key) ?? (text === undefined ? undefined : (JSON.parse(text) as Slot));
    this.untouched.delete(key);
    return slot;
  }

  /** Whether any of them exists. */
  async fetch(keys: (Key | undefined)[], rounds = PREFETCH_ROUNDS): Promise<boolean> {
    const wanted = [...new Set(keys)].filter((key): key is Key => key !== undefined && !this.knows(key));
    for (const key of wanted) this.texts.set(key, undefined);
    const found = await fetchSlots(this.manager, this.generation, wanted);
    const around = found.flatMap(({ key, state }) => {
      const slot = JSON.parse(state) as Slot;
      this.texts.set(key, state);
      this.untouched.set(key, slot);
      return keysAroundSlot(key, slot);
    });
    if (rounds > 1 && around.length > 0) await this.fetch(around, rounds - 1);
    return found.length > 0;
  }
}
