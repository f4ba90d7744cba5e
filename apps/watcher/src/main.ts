import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { ENTITIES } from '#event-log/entities';
import { startApplication } from '#platform/application';
import type { Settings } from '#platform/settings';
import { WatcherModule } from './watcher.module.js';

export function startWatcher(settings: Settings, listens: boolean): Promise<NestFastifyApplication> {
  return startApplication(WatcherModule, settings, { entities: ENTITIES, listens });
}
