import type { EntityManager } from 'typeorm';
import { isActor, type Actor } from '#domain/audit/actor';
import type { Version } from '#domain/history/version';
import { actorsOf } from '#event-log/actors';

interface Attributed {
  actor: Actor | null;
}

/** Gives each item the actor of the log entry that shows it. */
export async function withActors<Item extends Attributed & { seq: number }>(
  manager: EntityManager,
  cluster: string,
  items: Item[],
  versions: Version[] = [],
): Promise<Item[]> {
  const read = new Map(versions.map((version) => [version.entry.seq, version]));
  const actors = await actorsOf(
    manager,
    items.map(({ seq }) => ({ cluster, seq, version: read.get(seq) })),
  );
  return items.map((item, index) => ({ ...item, actor: actors[index] ?? null }));
}

/** Actors are joined at read time, so this filter runs on rows that the database has already given. */
export const byActor =
  (wanted: string | undefined) =>
  ({ actor }: Attributed): boolean =>
    wanted === undefined || isActor(actor, wanted);
