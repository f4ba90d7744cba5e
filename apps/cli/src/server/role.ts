import { MIGRATIONS } from '#migrations/all';
import { serve, type Start } from '#platform/service/serve';
import { stopSignal } from '#platform/service/stop-signal';
import type { Settings } from '#platform/settings';
import { configure, requireDatabaseUrl, type Role, type ServerFlags } from './flags.js';

/** Each process loads the code of its own role alone. */
export const ROLES: Record<Role, (settings: Settings) => Promise<Start>> = {
  watcher: async () => (await import('#watcher/main')).startWatcher,
  worker: async () => (await import('#worker/main')).startWorker,
  async api(settings) {
    const { checkApiSettings, startApi } = await import('#api/start');
    checkApiSettings(settings);
    return startApi;
  },
};

export async function runRole(role: Role, flags: ServerFlags): Promise<void> {
  const settings = configure(flags);
  requireDatabaseUrl(settings);
  const stopping = stopSignal();
  const service = {
    roles: [await ROLES[role](settings)],
    migrations: MIGRATIONS,
    migrates: false,
    needsQueues: role === 'worker',
    announce: (url: string) => console.log(`voltrail ${role} is listening on ${url}`),
  };
  await serve(service, settings, stopping);
}
