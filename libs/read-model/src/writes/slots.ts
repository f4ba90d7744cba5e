import type { EntityManager } from 'typeorm';
import { isSubject, type Key, type Slot } from '#domain/fold/slots';
import { dueOf, idleSince, type State } from '#domain/fold/state';
import type { Generation, Sweep } from './generations.js';
import { upserter } from './upsert.js';

/** The stored text of those slots that exist. */
export async function fetchSlots(
  manager: EntityManager,
  { id }: Generation,
  keys: Key[],
): Promise<{ key: Key; state: string }[]> {
  if (keys.length === 0) return [];
  // As a lateral look-up, since statistics that predate a new generation would otherwise plan a scan of all its rows.
  return manager.query(
    `SELECT slot.key, slot.state FROM json_array_elements_text($2) AS wanted (key),
       LATERAL (SELECT key, state FROM fold_state WHERE generation = $1 AND key = wanted.key COLLATE "C" LIMIT 1) AS slot`,
    [id, JSON.stringify(keys)],
  );
}

const keysOf = async (query: Promise<{ key: Key }[]>): Promise<Key[]> => (await query).map(({ key }) => key);

export const dueKeys = (manager: EntityManager, { id }: Generation, watermark: number, limit: number): Promise<Key[]> =>
  keysOf(
    manager.query(
      `SELECT key FROM fold_state WHERE generation = $1 AND due <= to_timestamp($2::float8 / 1000) ORDER BY due LIMIT $3`,
      [id, watermark, limit],
    ),
  );

export const sweepKeys = (
  manager: EntityManager,
  { id }: Generation,
  { keys, after }: Sweep,
  limit: number,
): Promise<Key[]> =>
  keysOf(
    manager.query(
      `SELECT key FROM fold_state WHERE generation = $1 AND key > $2 AND ($3::text[] IS NULL OR reads ?| $3)
       ORDER BY key LIMIT $4`,
      [id, after, keys.includes('*') ? null : keys, limit],
    ),
  );

const writeSlots = upserter<[Key, Slot]>('fold_state', 'key', {
  key: ['text', ([key]) => key],
  state: ['text', ([, slot]) => JSON.stringify(slot)],
  reads: ['jsonb', ([, slot]) => (isSubject(slot) ? JSON.stringify(slot.reads) : null)],
  due: ['time', ([, slot]) => dueOf(slot)],
  idle_since: ['time', ([, slot]) => idleSince(slot)],
});

export async function saveState(manager: EntityManager, generation: Generation, state: State): Promise<void> {
  const kept: [Key, Slot][] = [];
  const removed: Key[] = [];
  for (const key of state.changed) {
    const slot = state.read(key);
    if (slot) kept.push([key, slot]);
    else removed.push(key);
  }
  await writeSlots(manager, generation, kept);
  if (removed.length === 0) return;
  await manager.query(`DELETE FROM fold_state WHERE generation = $1 AND key = ANY ($2)`, [generation.id, removed]);
}
