import { randomUUID } from 'node:crypto';
import sql, { raw, type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { rows } from '../queries/sql.js';

export const BATCH = 500;

export type Batches<Row> = AsyncIterable<Row[]>;

/**
 * Runs inside the snapshot's transaction, and gives rows that are read after it. Those may come only from cursors that
 * it declared and from the log up to the heads, since neither changes.
 */
export type Reading<Row> = (snapshot: Snapshot) => Promise<Batches<Row>>;

/** The database at one moment, readable for as long as a client likes with no transaction open. */
export class Snapshot {
  /** Each cluster's last seq. */
  readonly heads = new Map<string, number>();
  private readonly cursors: string[] = [];

  /** `manager` must be bound to one connection, which nobody else uses until `close`. */
  constructor(readonly manager: EntityManager) {}

  async take<T>(work: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    const { manager } = this;
    try {
      await manager.query(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
        SET LOCAL jit = off; SET LOCAL cursor_tuple_fraction = 1`);
      const clusters = await manager.query<{ name: string; head: string }[]>(
        'SELECT name, head_seq AS head FROM clusters ORDER BY name',
      );
      for (const { name, head } of clusters) this.heads.set(name, Number(head));
      const result = await work(this);
      await manager.query('COMMIT');
      return result;
    } catch (error) {
      await manager.query('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }

  /** The server sets the query's rows aside at the commit, on disk where they are many. */
  async hold<Row>(query: Sql): Promise<Batches<Row>> {
    // On the embedded database all connections share their cursors' names.
    const name = `report_${randomUUID().replaceAll('-', '')}`;
    await rows(this.manager, sql`DECLARE ${raw(name)} NO SCROLL CURSOR WITH HOLD FOR ${query}`);
    this.cursors.push(name);
    return this.fetch(name);
  }

  /** Retention is the one thing that changes the log. Whoever has read from it calls this at the end. */
  async assertUnpruned(clusters: Iterable<string>): Promise<void> {
    for (const cluster of clusters) {
      const pruned = await rows(
        this.manager,
        sql`SELECT FROM event_log WHERE cluster = ${cluster} AND type = 'PRUNED' AND seq > ${this.heads.get(cluster)}`,
      );
      if (pruned.length > 0) throw new Error(`the log of ${cluster} was pruned while it was being read`);
    }
  }

  /** A cursor whose transaction or connection failed is gone already. */
  async close(): Promise<void> {
    for (const name of this.cursors) await this.manager.query(`CLOSE ${name}`).catch(() => undefined);
  }

  private async *fetch<Row>(cursor: string): Batches<Row> {
    let batch: Row[];
    do {
      batch = await this.manager.query<Row[]>(`FETCH ${BATCH} FROM ${cursor}`);
      yield batch;
    } while (batch.length === BATCH);
  }
}

export async function* mapBatches<From, To>(
  batches: Batches<From>,
  convert: (batch: From[]) => To[] | Promise<To[]>,
): Batches<To> {
  for await (const batch of batches) yield await convert(batch);
}
