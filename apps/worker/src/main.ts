import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { ENTITIES } from '#event-log/entities';
import { startApplication } from '#platform/application';
import type { Settings } from '#platform/settings';
import { WorkerModule } from './worker.module.js';

export function startWorker(settings: Settings, listens: boolean): Promise<NestFastifyApplication> {
  return startApplication(WorkerModule, settings, { entities: ENTITIES, listens });
}
