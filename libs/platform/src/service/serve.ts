import { once } from 'node:events';
import { type AddressInfo, isIPv6, type Server } from 'node:net';
import type { INestApplication } from '@nestjs/common';
import { isDatabaseAway } from '../database/connection.js';
import type { Migrations } from '../database/schema.js';
import { addProcessMetrics, instrumentsOf } from '../instruments.js';
import type { Settings } from '../settings.js';
import { databaseCheck, Dependency, redisCheck } from './dependencies.js';
import { openWaitingRoom } from './waiting-room.js';

export interface Role {
  /** Whether an absent Redis makes the process unready. Only a worker is of no use without it. */
  needsQueues?: boolean;
  /** Throws a `UserError` for settings that the role cannot run with. It needs no database. */
  checkSettings(settings: Settings): unknown;
  /** The application answers on the settings' port if it `listens`. */
  start(settings: Settings, listens: boolean): Promise<INestApplication>;
}

export interface Service {
  /** The last of them gets the port. */
  roles: Role[];
  migrations: Migrations;
  migrates: boolean;
  /** Runs on the migrated database, before the roles start. */
  prepare?(): Promise<void>;
  announce(url: string): void;
}

/** Waits for the database, runs the roles until `stopping`, and lets them finish their work. */
export async function serve(service: Service, settings: Settings, stopping: AbortSignal): Promise<void> {
  const running: INestApplication[] = [];
  const closeRoles = (): Promise<unknown> => Promise.all(running.splice(0).map((application) => application.close()));
  const { registry } = instrumentsOf(settings);
  try {
    while (!stopping.aborted && !(await start(service, settings, stopping, running))) {
      await closeRoles();
      registry.clear();
    }
    if (stopping.aborted) return;
    addProcessMetrics(registry);
    service.announce(addressOf(running.at(-1)?.getHttpServer() as Server, settings));
    await monitor(service, settings, stopping);
  } finally {
    await closeRoles();
  }
}

/** Adds the started roles to `running`. False if the database went away again meanwhile. */
async function start(
  service: Service,
  settings: Settings,
  stopping: AbortSignal,
  running: INestApplication[],
): Promise<boolean> {
  const { health } = instrumentsOf(settings);
  const room = await openWaitingRoom(settings, health);
  try {
    const check = databaseCheck(settings.databaseUrl, service.migrations, service);
    await new Dependency('database', check, health).waitFor(stopping);
    if (stopping.aborted) return false;
    await service.prepare?.();
    for (const role of service.roles) {
      const listens = role === service.roles.at(-1);
      if (listens) await room.close();
      running.push(await role.start(settings, listens));
    }
    return true;
  } catch (error) {
    if (isDatabaseAway(error)) return false;
    throw error;
  } finally {
    await room.close();
  }
}

/** Keeps `/readyz` true until `stopping`. It throws once a later release has migrated the database. */
async function monitor(service: Service, settings: Settings, stopping: AbortSignal): Promise<void> {
  const { databaseUrl, redisUrl, embedded } = settings;
  const { health } = instrumentsOf(settings);
  const dependencies: Dependency[] = [];
  if (!embedded) {
    dependencies.push(
      new Dependency('database', databaseCheck(databaseUrl, service.migrations, { migrates: false }), health),
    );
  }
  if (redisUrl && service.roles.some((role) => role.needsQueues))
    dependencies.push(new Dependency('redis', redisCheck(redisUrl), health));
  await Promise.race([once(stopping, 'abort'), ...dependencies.map((dependency) => dependency.monitor(stopping))]);
}

function addressOf(server: Server, { host }: Settings): string {
  const name = ['0.0.0.0', '::'].includes(host) ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  return `http://${name}:${(server.address() as AddressInfo).port}`;
}
