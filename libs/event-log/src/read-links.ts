import type { EntityManager } from 'typeorm';
import type { Link, PrunedRange, StoredEntry } from './chain.js';
import { requireCluster } from './clusters.js';
import { postponePruning } from './prune.js';
import { LogRefusal } from './refusal.js';
import { ENTRY_HEADER } from './sql.js';

const ENTRIES_PER_PAGE = 1000;

/** A cluster's whole log as it stood at the call. No transaction stays open, so the reader may take its time. */
export async function* readLinks(manager: EntityManager, name: string): AsyncGenerator<Link> {
  const mayPostpone = await postponePruning(manager, name);
  const { uid, headSeq, headHash, watermark } = await requireCluster(manager, name);
  const lastSeq = headSeq + (await countPastHead(manager, name));
  for (let after = Number.MIN_SAFE_INTEGER; after < lastSeq;) {
    const entries = await manager.query<StoredEntry[]>(
      `SELECT ${ENTRY_HEADER}, encode(hash, 'hex') AS hash, object::text AS text FROM event_log e
       WHERE cluster = $1 AND e.seq > $2 AND e.seq <= $3 ORDER BY e.seq LIMIT ${ENTRIES_PER_PAGE}`,
      [name, after, lastSeq],
    );
    const through = entries[ENTRIES_PER_PAGE - 1]?.seq ?? lastSeq;
    const ranges = await manager.query<PrunedRange[]>(
      `SELECT first_seq::float8 AS "firstSeq", last_seq::float8 AS "lastSeq",
              encode(previous_hash, 'hex') AS "previousHash", encode(last_hash, 'hex') AS "lastHash"
       FROM pruned_ranges WHERE cluster = $1 AND first_seq > $2 AND first_seq <= $3 ORDER BY first_seq DESC`,
      [name, after, through],
    );
    await refuseIfPrunedSince(manager, name, lastSeq);
    for (const entry of entries) {
      while ((ranges.at(-1)?.firstSeq ?? Infinity) < entry.seq) yield { pruned: ranges.pop() as PrunedRange };
      yield { entry };
    }
    for (const pruned of ranges.reverse()) yield { pruned };
    after = through;
    if (mayPostpone) await postponePruning(manager, name, after < lastSeq ? undefined : 0);
  }
  yield { end: { cluster: name, uid, seq: headSeq, hash: headHash, watermark } };
}

/** Zero, unless somebody has inserted entries by hand. */
async function countPastHead(manager: EntityManager, cluster: string): Promise<number> {
  const [past] = await manager.query<{ count: number }[]>(
    `SELECT greatest(0, (SELECT max(seq) FROM event_log WHERE cluster = $1) - head_seq)::float8 AS count
     FROM clusters WHERE name = $1`,
    [cluster],
  );
  return past?.count ?? 0;
}

async function refuseIfPrunedSince(manager: EntityManager, cluster: string, seq: number): Promise<void> {
  const prunings = await manager.query<unknown[]>(
    `SELECT FROM event_log WHERE cluster = $1 AND type = 'PRUNED' AND seq > $2 LIMIT 1`,
    [cluster, seq],
  );
  if (prunings.length > 0) {
    throw new LogRefusal(`Retention pruned cluster ${cluster} while it was being read. Run the command again.`);
  }
}
