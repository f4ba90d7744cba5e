import { once } from 'node:events';
import { type AddressInfo, isIPv6, type Server } from 'node:net';
import type { INestApplication } from '@nestjs/common';
import { collectDefaultMetrics } from 'prom-client';
import type { Migrations } from '../database/schema.js';
import { instrumentsOf } from '../instruments.js';
import type { Settings } from '../settings.js';
import { databaseCheck, Dependency, redisCheck } from './dependencies.js';
import { openWaitingRoom } from './waiting-room.js';

/** Starts a role. It answers on the settings' port if `listens`. */
export type Start = (settings: Settings, listens: boolean) => Promise<INestApplication>;

export interface Service {
  /** The last of them gets the port. */
  roles: Start[];
  migrations: Migrations;
  migrates: boolean;
  /** Whether an absent Redis makes the process unready. Only a worker is of no use without it. */
  needsQueues: boolean;
  /** Runs once, on the migrated database, before the roles start. */
  prepare?(): Promise<void>;
  announce(url: string): void;
}

/** Waits for the database, runs the roles until `stopping`, and lets them finish their work. */
export async function serve(service: Service, settings: Settings, stopping: AbortSignal): Promise<void> {
  const { health, registry } = instrumentsOf(settings);
  const { databaseUrl, redisUrl } = settings;
  const done = new AbortController();
  const ending = AbortSignal.any([stopping, done.signal]);
  const database = new Dependency('database', health, ending);
  const running: INestApplication[] = [];
  const room = await openWaitingRoom(settings, health);
  try {
    await database.waitFor(databaseCheck(databaseUrl, service.migrations, service));
    if (ending.aborted) return;
    await service.prepare?.();
    const check = databaseCheck(databaseUrl, service.migrations, { migrates: false });
    for (const start of service.roles) {
      const listens = start === service.roles.at(-1);
      if (listens) await room.close();
      running.push(await start(settings, listens));
    }
    collectDefaultMetrics({ register: registry });
    service.announce(addressOf(running.at(-1)?.getHttpServer() as Server, settings));
    await Promise.race([
      ending.aborted || once(ending, 'abort'),
      ...(settings.embedded ? [] : [database.monitor(check)]),
      ...(redisUrl && service.needsQueues
        ? [new Dependency('redis', health, ending).monitor(redisCheck(redisUrl))]
        : []),
    ]);
  } finally {
    done.abort();
    await room.close();
    await Promise.all(running.map((application) => application.close()));
  }
}

function addressOf(server: Server, { host }: Settings): string {
  const name = ['0.0.0.0', '::'].includes(host) ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  return `http://${name}:${(server.address() as AddressInfo).port}`;
}
