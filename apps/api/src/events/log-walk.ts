import sql, { raw } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import type { Entry } from '#domain/log/entry';
import { iso, isoOrNull } from '#domain/time';
import { actorsOf, mayBeBy } from '#event-log/actors';
import { ENTRY_COLUMNS } from '#event-log/sql';
import { candidateUids } from '#read-model/queries/candidates';
import { entryConditions, nextStretch, type EntryFilter, type LogPlace } from '#read-model/queries/entries';
import { all, given, pageLimit, rows, type PageRequest } from '#read-model/queries/sql';
import { batchOf, type Batch } from '../http/paging.js';
import type { EntryItem } from './event.schema.js';

/** Up to this many objects, their entries are looked up by uid. */
const MAX_CANDIDATES = 3000;
/** Otherwise one query reads this many entries at most, so that none takes long however little matches. */
const WINDOW = 10_000;

/** The log has an index of these. */
const INDEXED_TYPES = ['COVERAGE', 'INTERRUPTION', 'REPLACED', 'RETIRED', 'PRUNED'];

interface WalkFilter extends EntryFilter {
  actor?: string;
  order: 'asc' | 'desc';
}

/** Reads the log by cluster and seq, a batch at a time. */
export class LogWalk {
  private readonly candidates = new Map<string, string[] | undefined>();

  constructor(
    private readonly manager: EntityManager,
    private readonly filter: WalkFilter,
  ) {}

  async read(request: PageRequest<LogPlace>): Promise<Batch<EntryItem, LogPlace>> {
    const backwards = this.filter.order === 'desc';
    const stretch = await nextStretch(this.manager, this.filter, request.cursor, backwards);
    if (!stretch) return { items: [] };
    const { cluster } = stretch;
    if (!this.candidates.has(cluster)) {
      this.candidates.set(cluster, await candidateUids(this.manager, { ...this.filter, cluster }, MAX_CANDIDATES));
    }
    const uids = this.candidates.get(cluster);
    const reach = uids || this.filter.type?.every((type) => INDEXED_TYPES.includes(type)) ? Infinity : WINDOW - 1;
    const first = backwards ? Math.max(stretch.first, stretch.last - reach) : stretch.first;
    const last = backwards ? stretch.last : Math.min(stretch.last, stretch.first + reach);

    const direction = backwards ? sql`DESC` : sql`ASC`;
    const within = sql`seq BETWEEN ${first} AND ${last}`;
    // The fence keeps the planner on the uid index, and lets the costlier conditions stop once the page is full.
    const source = uids
      ? sql`(SELECT * FROM (SELECT * FROM event_log WHERE uid = ANY (${uids}) OFFSET 0) e
             WHERE cluster = ${cluster} AND ${within} ORDER BY seq ${direction} OFFSET 0)`
      : sql`(SELECT * FROM event_log WHERE cluster = ${cluster} AND ${within})`;
    const found = await rows<Entry & { hash: string }>(
      this.manager,
      sql`SELECT ${raw(ENTRY_COLUMNS)}, encode(e.hash, 'hex') AS hash FROM ${source} e
          WHERE ${all([entryConditions(this.filter), given(this.filter.actor, mayBeBy)])}
          ORDER BY e.seq ${direction} ${pageLimit(request)}`,
    );
    const actors = await actorsOf(
      this.manager,
      found.map(({ seq }) => ({ cluster, seq })),
    );
    const items = found.map(({ observedAt, watermark, object, ...entry }, index) => ({
      cluster,
      ...entry,
      observedAt: iso(observedAt),
      watermark: isoOrNull(watermark),
      object: { ...object },
      actor: actors[index] ?? null,
    }));
    const batch = batchOf(items, request, ({ seq }): LogPlace => [cluster, seq]);
    return { ...batch, resume: batch.resume ?? [cluster, backwards ? first : last] };
  }
}
