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

/** Keeps `/readyz` and the log in step with one service that the process needs. */
export class Dependency {
  constructor(
    private readonly name: string,
    private readonly health: Health,
    private readonly stopping: AbortSignal,
  ) {}

  async waitFor(check: Check): Promise<void> {
    while (!this.stopping.aborted && !(await this.passes(check))) await this.pause(INTERVAL_WHILE_AWAY);
  }

  /** Runs until the process stops. */
  async monitor(check: Check): Promise<void> {
    while (!this.stopping.aborted) {
      await this.waitFor(check);
      await this.pause(INTERVAL_WHILE_WELL);
    }
  }

  private async passes(check: Check): Promise<boolean> {
    const problem = await check();
    if (problem === undefined) this.health.clear(this.name);
    else this.health.report(this.name, problem);
    return problem === undefined;
  }

  private pause(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.stopping }).catch(() => {});
  }
}
