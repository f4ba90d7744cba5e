import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { hasKubeconfig } from '#kube/client/kubeconfig-source';
import { MIGRATIONS } from '#migrations/all';
import { openDataSource } from '#platform/database/data-source';
import { UserError } from '#platform/errors';
import { serve, type Service } from '#platform/service/serve';
import { stopSignal } from '#platform/service/stop-signal';
import { Settings } from '#platform/settings';
import { openDataDirectory } from './embedded.js';
import { ALL_ENTITIES } from './entities.js';
import { configure, type ServerFlags } from './flags.js';
import { loadRoles, type RoleName } from './role.js';

export async function up(flags: ServerFlags): Promise<void> {
  const settings = new Settings(
    { publicUrl: flags.port ? `http://localhost:${flags.port}` : undefined },
    configure(flags),
  );
  const stopping = stopSignal();
  if (settings.demo) return upOnDemo(settings, stopping);

  const watches = hasKubeconfig(settings.kubeconfig) || settings.contexts.length > 0;
  const hasDatabase = Boolean(flags.dataDir || settings.databaseUrl) || existsSync(settings.dataDir);
  if (!watches && !hasDatabase) {
    console.error(
      'No kubeconfig was found, so this is the demo. To record a cluster, give --kubeconfig or set KUBECONFIG.',
    );
    return upOnDemo(settings, stopping);
  }
  if (!watches)
    console.error(
      'No kubeconfig was found: serving what the database holds, and recording nothing. For sample data, add --demo.',
    );
  const service = await serviceOf(watches ? ['watcher', 'worker', 'api'] : ['worker', 'api'], settings);
  if (settings.databaseUrl) {
    if (flags.dataDir) console.error('DATABASE_URL is set, so --data-dir is not used.');
    return serve(service, settings, stopping);
  }

  console.error(`Opening the database in ${resolve(settings.dataDir)}`);
  await onEmbedded(settings.dataDir, (databaseUrl) =>
    serve(service, new Settings(settings, { databaseUrl, embedded: true }), stopping),
  );
}

async function upOnDemo(given: Settings, stopping: AbortSignal): Promise<void> {
  const service = await serviceOf(['api'], given);
  console.error('Demo: loading sample data into a throw-away database.');
  const directory = await mkdtemp(join(tmpdir(), 'voltrail-demo-'));
  try {
    await onEmbedded(directory, async (databaseUrl) => {
      const settings = new Settings(given, { databaseUrl, embedded: true, demo: true, redisUrl: '' });
      const prepare = async (): Promise<void> => {
        const { loadDemo } = await import('../demo/load-demo.js');
        const dataSource = await openDataSource(databaseUrl, ALL_ENTITIES);
        await loadDemo(dataSource, Date.now()).finally(() => dataSource.destroy());
      };
      await serve({ ...service, prepare }, settings, stopping);
    });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

async function serviceOf(roles: RoleName[], settings: Settings): Promise<Service> {
  return {
    roles: await loadRoles(roles, settings),
    migrations: MIGRATIONS,
    migrates: true,
    announce: (url) => console.log(`\n  voltrail is ready at ${url}\n`),
  };
}

async function onEmbedded(directory: string, work: (url: string) => Promise<void>): Promise<void> {
  const database = await openDataDirectory(directory, { create: true });
  try {
    if (database.isGuest) {
      throw new UserError(
        `${directory} is in use by another voltrail process. Stop that one, or give another --data-dir.`,
      );
    }
    await work(database.url);
  } finally {
    await database.close();
  }
}
