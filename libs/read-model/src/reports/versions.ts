import sql, { type Sql } from 'sql-template-tag';
import { seesCluster } from '#domain/access/scope';
import type { Version } from '#domain/history/version';
import type { ObjectEntry } from '#domain/log/entry';
import { entryConditions, isEntryVisible, needsReadModel, type EntryFilter } from '../queries/entries.js';
import { all, millis, rows, timestamp, type Condition } from '../queries/sql.js';
import { BATCH, type Batches, type Reading, type Snapshot } from './snapshot.js';

export interface ClusterVersion extends Version {
  cluster: string;
}

interface Stretch {
  cluster: string;
  after: number;
  through: number;
}

const IS_VERSION = sql`e.type IN ('ADDED', 'MODIFIED', 'DELETED')`;

const seqsIn = ({ cluster, after, through }: Stretch, conditions: Sql): Sql => sql`
  SELECT e.seq::float8 AS seq FROM event_log e
  WHERE e.cluster = ${cluster} AND e.seq > ${after} AND e.seq <= ${through} AND ${conditions} ORDER BY e.seq`;

/** The versions that the filter selects, by cluster and seq, each with the one before it. */
export const readVersionPairs =
  (filter: EntryFilter, also?: Condition): Reading<ClusterVersion> =>
  async (snapshot) => {
    const conditions = all([IS_VERSION, entryConditions(filter), also]);
    const sources = new Map<string, Batches<{ seq: number }>>();
    for (const [cluster, head] of snapshot.heads) {
      if (!seesCluster(filter.scope, cluster) || cluster !== (filter.cluster ?? cluster)) continue;
      const stretch = await stretchOf(snapshot, filter, cluster, head);
      // The read model moves on, so a filter that asks it must be answered now. Otherwise the log can be walked at
      // leisure, which spares the embedded database one long statement that would hold up everyone.
      const held = needsReadModel(filter, cluster);
      sources.set(
        cluster,
        held ? await snapshot.hold(seqsIn(stretch, conditions)) : walk(snapshot, stretch, conditions),
      );
    }

    return (async function* (): Batches<ClusterVersion> {
      for (const [cluster, batches] of sources) {
        for await (const batch of batches) {
          const seqs = batch.map(({ seq }) => seq);
          yield seqs.length === 0 ? [] : await pair(snapshot, filter, cluster, seqs);
        }
      }
      await snapshot.assertUnpruned(sources.keys());
    })();
  };

async function stretchOf({ manager }: Snapshot, filter: EntryFilter, cluster: string, head: number): Promise<Stretch> {
  const before = (time: number | undefined): Sql =>
    time === undefined ? sql`NULL` : sql`event_log_seq_at(${cluster}, ${timestamp(time)} - interval '1ms')::float8`;
  const [bounds] = await rows<{ after: number | null; through: number | null }>(
    manager,
    sql`SELECT ${before(filter.since)} AS after, ${before(filter.until)} AS through`,
  );
  return { cluster, after: bounds?.after ?? 0, through: bounds?.through ?? head };
}

async function* walk({ manager }: Snapshot, stretch: Stretch, conditions: Sql): Batches<{ seq: number }> {
  let { after } = stretch;
  while (after < stretch.through) {
    // Counting entries and not seqs crosses a pruned range in one step.
    const [step] = await rows<{ last: number | null }>(
      manager,
      sql`SELECT max(seq) AS last FROM (${seqsIn({ ...stretch, after }, sql`TRUE`)} LIMIT ${BATCH}) step`,
    );
    const through = step?.last ?? stretch.through;
    yield await rows(manager, seqsIn({ ...stretch, after, through }, conditions));
    after = through;
  }
}

async function pair(
  { manager }: Snapshot,
  filter: EntryFilter,
  cluster: string,
  seqs: number[],
): Promise<ClusterVersion[]> {
  const entries = await rows<ObjectEntry & { previousSeq: number | null }>(
    manager,
    sql`
      WITH links AS (
        SELECT * FROM (
          SELECT e.seq, lag(e.seq) OVER (PARTITION BY e.uid ORDER BY e.seq) AS previous FROM event_log e
          WHERE e.uid = ANY (ARRAY(SELECT DISTINCT uid FROM event_log WHERE cluster = ${cluster} AND seq = ANY (${seqs})))
            AND e.cluster || '' = ${cluster} AND ${IS_VERSION}) versions
        WHERE seq = ANY (${seqs}))
      SELECT e.seq::float8 AS seq, links.previous::float8 AS "previousSeq", ${millis(sql`e.observed_at`)} AS "observedAt",
        e.type, e.origin, e.kind, e.namespace, e.name, e.uid, e.resource_version AS "resourceVersion", e.object
      FROM event_log e LEFT JOIN links USING (seq)
      WHERE e.cluster = ${cluster} AND e.seq = ANY (ARRAY(SELECT seq FROM links UNION SELECT previous FROM links))`,
  );
  const visible = new Map(
    entries.filter((entry) => isEntryVisible(filter, { ...entry, cluster })).map((entry) => [entry.seq, entry]),
  );
  return seqs.flatMap((seq) => {
    const entry = visible.get(seq);
    return entry ? { cluster, entry, previous: visible.get(entry.previousSeq ?? 0) } : [];
  });
}
