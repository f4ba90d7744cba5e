import { setFlagsFromString } from 'node:v8';
import { MIGRATIONS } from '#migrations/all';
import { type Role, serve } from '#platform/service/serve';
import { stopSignal } from '#platform/service/stop-signal';
import type { Settings } from '#platform/settings';
import { configure, requireDatabaseUrl, type ServerFlags } from './flags.js';

const ROLES = {
  watcher: async () => (await import('#watcher/main')).watcher,
  worker: async () => (await import('#worker/main')).worker,
  api: async () => (await import('#api/main')).api,
};
export type RoleName = keyof typeof ROLES;

/** Loads the code of these roles alone, and refuses settings that one of them cannot run with. */
export async function loadRoles(names: RoleName[], settings: Settings): Promise<Role[]> {
  const roles = await Promise.all(names.map((name) => ROLES[name]()));
  for (const role of roles) role.checkSettings(settings);
  return roles;
}

export async function runRole(name: RoleName, flags: ServerFlags): Promise<void> {
  const settings = configure(flags);
  requireDatabaseUrl(settings);
  // On a large machine V8 lets garbage grow to several times the live heap, and past a container's limit.
  setFlagsFromString('--heap-growing-percent=20 --semi-space-growth-factor=1');
  const stopping = stopSignal();
  const roles = await loadRoles([name], settings);
  const announce = (url: string): void => console.log(`voltrail ${name} is listening on ${url}`);
  await serve({ roles, migrations: MIGRATIONS, migrates: false, announce }, settings, stopping);
}
