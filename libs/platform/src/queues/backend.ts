import { BullModule } from '@nestjs/bullmq';
import { type DynamicModule, Logger } from '@nestjs/common';
import {
  type BackendFactory,
  type ConnectionOptions,
  type PostgresConnectionOptions,
  PostgresConnection,
  PostgresQueueBackend,
  createRedisBackend,
  Queue,
  setDefaultBackendFactory,
  Worker,
} from 'bullmq';
import { messageOf } from '../errors.js';
import type { Settings } from '../settings.js';

// `/readyz` and the log already name an outage once. Unheard, BullMQ prints a stack for every retry.
const note = (error: Error): void => new Logger('Queues').debug(messageOf(error));

class QuietQueue extends Queue {
  constructor(...parameters: ConstructorParameters<typeof Queue>) {
    super(...parameters);
    this.on('error', note);
  }
}

class QuietWorker extends Worker {
  constructor(...parameters: ConstructorParameters<typeof Worker>) {
    super(...parameters);
    this.on('error', note);
  }
}

// On loading, since a feature's module takes the class as soon as it is imported.
BullModule.queueClass = QuietQueue;
BullModule.workerClass = QuietWorker;

class RecoveringConnection extends PostgresConnection {
  /** BullMQ's own check of its schema remembers a failure for ever. Ours, before the start, takes its place. */
  override async waitUntilReady(): Promise<void> {}
}

const postgresBackend: BackendFactory = (name, options) => {
  const connection = options.connection as PostgresConnectionOptions;
  return new PostgresQueueBackend(new RecoveringConnection(connection), name, { ...options, connection }, true);
};

/** BullMQ on Redis where there is one, else on PostgreSQL. The choice holds for the whole process. */
export function queueBackend({ databaseUrl, redisUrl }: Settings): DynamicModule {
  setDefaultBackendFactory(redisUrl ? createRedisBackend : postgresBackend);
  const postgres = { connectionString: databaseUrl, max: 2, connectionTimeoutMillis: 10_000, keepAlive: true };
  return BullModule.forRoot({
    connection: redisUrl ? { url: redisUrl } : (postgres as ConnectionOptions),
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
  });
}
