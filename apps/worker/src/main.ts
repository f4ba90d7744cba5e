import { rulesSchema } from '#domain/anomalies/settings-schema';
import { ENTITIES } from '#event-log/entities';
import { startApplication } from '#platform/application';
import type { Role } from '#platform/service/serve';
import { readAlertConfig } from './alerts/alert-config.js';
import { retentionOf } from './retention/retention-settings.js';
import { WorkerModule } from './worker.module.js';

export const worker: Role = {
  needsQueues: true,
  checkSettings(settings) {
    settings.config.section('rules', rulesSchema);
    readAlertConfig(settings);
    retentionOf(settings);
  },
  start: (settings, listens) => startApplication(WorkerModule, settings, { entities: ENTITIES, listens }),
};
