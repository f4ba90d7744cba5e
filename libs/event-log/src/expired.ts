import type { EntityManager } from 'typeorm';
import { expiryTest, type Boundary, type ExpiringEntry, type Spared } from '#domain/log/retention';
import { refreshLiveObjects } from './live-objects.js';
import { ENTRY_HEADER, IS_CHANGE } from './sql.js';

const ENTRIES_PER_PAGE = 5000;

/**
 * The entries up to `throughSeq` that retention may remove, oldest first and a page at a time. An object's deletion
 * thus goes after its versions, and the log makes sense wherever the pruning stops.
 */
export async function* expiredEntries(
  manager: EntityManager,
  cluster: string,
  throughSeq: number,
  spared: Spared,
): AsyncGenerator<ExpiringEntry[]> {
  // It must see each deletion before that is removed.
  await refreshLiveObjects(manager, cluster);
  const [statements] = await manager.query<[Omit<Boundary, 'lastVersions'>]>(
    `SELECT
       (SELECT coalesce(max(seq), 0) FROM event_log WHERE cluster = $1 AND type = 'REPLACED' AND seq <= $2)::float8 AS "replacedAt",
       ARRAY(SELECT max(seq)::float8 FROM event_log WHERE cluster = $1 AND type = 'COVERAGE' AND seq <= $2
             GROUP BY kind, namespace) AS coverage`,
    [cluster, throughSeq],
  );
  for (let after = 0; after < throughSeq;) {
    const page = await manager.query<ExpiringEntry[]>(
      `SELECT ${ENTRY_HEADER} FROM event_log e
       WHERE cluster = $1 AND e.seq > $2 AND e.seq <= $3 ORDER BY e.seq LIMIT ${ENTRIES_PER_PAGE}`,
      [cluster, after, throughSeq],
    );
    const uids = new Set(page.filter(({ kind, uid }) => kind !== 'Event' && uid !== '').map((entry) => entry.uid));
    const last = await manager.query<{ seq: number }[]>(
      `SELECT max(seq)::float8 AS seq FROM event_log
       WHERE uid = ANY ($2) AND cluster || '' = $1 AND ${IS_CHANGE} AND seq <= $3 GROUP BY uid`,
      [cluster, [...uids], throughSeq],
    );
    yield page.filter(expiryTest({ ...statements, lastVersions: last.map((version) => version.seq) }, spared));
    after = page[ENTRIES_PER_PAGE - 1]?.seq ?? throughSeq;
  }
}
