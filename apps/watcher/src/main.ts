import { ENTITIES } from '#event-log/entities';
import { startApplication } from '#platform/application';
import type { Role } from '#platform/service/serve';
import { watchedClusters } from './watched-clusters.js';
import { WatcherModule } from './watcher.module.js';

export const watcher: Role = {
  checkSettings: watchedClusters,
  start: (settings, listens) => startApplication(WatcherModule, settings, { entities: ENTITIES, listens }),
};
