import { Injectable } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { Settings } from '#platform/settings';
import { limitsOf } from './limits.js';

@Injectable()
export class Reader {
  private readonly begin: string;

  constructor(
    private readonly dataSource: DataSource,
    settings: Settings,
  ) {
    // Compiling a plan takes longer than any query of a page.
    this.begin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
      SET LOCAL statement_timeout = ${limitsOf(settings).queryTime}; SET LOCAL jit = off`;
  }

  /** Runs the queries of one answer on one snapshot, each under the time limit. `work` must wait for nothing else. */
  async read<T>(work: (manager: EntityManager) => Promise<T>): Promise<T> {
    const runner = this.dataSource.createQueryRunner();
    try {
      await runner.query(this.begin);
      return await work(runner.manager);
    } finally {
      // On a broken connection this fails too, and the first error is the one that says why.
      await runner.query('ROLLBACK').catch(() => undefined);
      await runner.release();
    }
  }
}
