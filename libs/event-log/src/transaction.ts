import type { EntityManager } from 'typeorm';

/** Runs in the caller's transaction or, if there is none, in a new one. TypeORM's own nesting would cost a savepoint. */
export const atomically = <T>(manager: EntityManager, work: (manager: EntityManager) => Promise<T>): Promise<T> =>
  manager.queryRunner?.isTransactionActive ? work(manager) : manager.transaction(work);
