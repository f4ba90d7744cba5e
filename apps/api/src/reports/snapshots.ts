import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { withConnection } from '#platform/database/connection';
import { Settings } from '#platform/settings';
import { findGaps, type Gap } from '#read-model/reports/gaps';
import { Snapshot, type Batches } from '#read-model/reports/snapshot';
import type { Report } from './report.js';

export interface Content<Row> {
  batches: Batches<Row>;
  gaps: Map<string, Gap[]>;
}

@Injectable()
export class Snapshots {
  constructor(
    private readonly dataSource: DataSource,
    private readonly settings: Settings,
  ) {}

  /** Lends `use` the report's rows. It holds a connection meanwhile, and `signal` ends the query that it is in. */
  async read<Row, T>(report: Report<Row>, signal: AbortSignal, use: (content: Content<Row>) => Promise<T>): Promise<T> {
    const runner = this.dataSource.createQueryRunner();
    const snapshot = new Snapshot(runner.manager);
    let pid: number | undefined;
    let cancelled: Promise<unknown> | undefined;
    const cancel = (): void => {
      cancelled = withConnection(this.settings.databaseUrl, (client) =>
        client.query('SELECT pg_cancel_backend($1)', [pid]),
      );
      cancelled = cancelled.catch(() => undefined);
    };
    try {
      const content = await snapshot.take(async ({ manager }) => {
        pid = (await manager.query<{ pid: number }[]>('SELECT pg_backend_pid() AS pid'))[0]?.pid;
        signal.throwIfAborted();
        // The embedded database cannot be interrupted.
        if (!this.settings.embedded) signal.addEventListener('abort', cancel);
        return { gaps: await findGaps(manager, report.filter, Date.now()), batches: await report.read(snapshot) };
      });
      return await use(content);
    } finally {
      signal.removeEventListener('abort', cancel);
      // The connection must not pass to another request while a cancellation is on its way to it.
      await cancelled;
      await snapshot.close();
      await runner.release();
    }
  }
}
