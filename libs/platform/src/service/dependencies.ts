import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { explainDatabaseFailure, withConnection } from '../database/connection.js';
import { migrate, type Migrations, NOT_MIGRATED, pendingMigrations } from '../database/schema.js';
import { messageOf, UserError } from '../errors.js';
import type { Health } from '../health.js';

/** Gives one line with cause and fix, or nothing when all is well. It throws only what waiting cannot mend. */
export type Check = () => Promise<string | undefined>;

const CHECK_TIMEOUT = 5000;
const INTERVAL_WHILE_WELL = 5000;
const INTERVAL_WHILE_AWAY = 1000;

export function databaseCheck(url: string, migrations: Migrations, { migrates }: { migrates: boolean }): Check {
  return async () => {
    try {
      if (migrates) await migrate(url, migrations);
      const pending = await withConnection(url, (client) => pendingMigrations(client, migrations), CHECK_TIMEOUT);
      return pending.length > 0 ? NOT_MIGRATED : undefined;
    } catch (error) {
      if (error instanceof UserError) throw error;
      return explainDatabaseFailure(url, error);
    }
  };
}

export function redisCheck(url: string): Check {
  return async () => {
    const timeouts = { connectTimeout: CHECK_TIMEOUT, commandTimeout: CHECK_TIMEOUT };
    const redis = new Redis(url, { ...timeouts, lazyConnect: true, retryStrategy: () => null });
    // The event names the cause; the command only hears that the connection closed.
    let cause: unknown;
    redis.on('error', (error) => (cause ??= error));
    try {
      await redis.ping();
      return undefined;
    } catch (error) {
      return `Cannot use Redis at ${new URL(url).host}: ${messageOf(cause ?? error)}. Check that it is running and that REDIS_URL is right.`;
    } finally {
      redis.disconnect();
    }
  };
}

const pause = (milliseconds: number, signal: AbortSignal): Promise<void> =>
  sleep(milliseconds, undefined, { signal, ref: false }).catch(() => {});

/** Keeps `/readyz` and the log in step with one service that the process needs. */
export class Dependency {
  constructor(
    private readonly name: string,
    private readonly check: Check,
    private readonly health: Health,
  ) {}

  async waitFor(stopping: AbortSignal): Promise<void> {
    while (!stopping.aborted) {
      const problem = await this.check();
      if (problem === undefined) return this.health.clear(this.name);
      this.health.report(this.name, problem);
      await pause(INTERVAL_WHILE_AWAY, stopping);
    }
  }

  async monitor(stopping: AbortSignal): Promise<void> {
    while (!stopping.aborted) {
      await this.waitFor(stopping);
      await pause(INTERVAL_WHILE_WELL, stopping);
    }
  }
}
