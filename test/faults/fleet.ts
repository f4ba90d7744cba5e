import { leaseHolder } from '#event-log/leases';
import type { LiveInstall } from '../support/live-install.js';
import { startTcpProxy } from '../support/proxies.js';

export const GRACE = 5000;

const CONFIG = {
  // The writer grows the same claims again and again, and deletes claims while the controller manager is cut off.
  rules: { 'resize-request-runaway': { enabled: false }, 'deletion-stuck': { enabled: false } },
  alerts: { groupWait: 0, groupInterval: 0, resolveWait: 0, flapWindow: 0 },
};

/** Two watchers and two workers, each behind proxies of its own to the database and the API server. */
export async function startFleet(install: LiveInstall, slackUrl: string) {
  const { plane, postgres } = install;
  const flags = ['--grace', `${GRACE}ms`, '--config', plane.write('voltrail.yaml', CONFIG)];

  async function startMember(role: string, name: string) {
    const database = await startTcpProxy(postgres.port);
    const cluster = await startTcpProxy(plane.port);
    const env = {
      DATABASE_URL: postgres.url.replace(`:${postgres.port}`, `:${database.port}`),
      KUBECONFIG: plane.writeKubeconfig(name, { server: `https://127.0.0.1:${cluster.port}` }),
      SLACK_WEBHOOK_URL: slackUrl,
      VOLTRAIL_COMPARE_EVERY: '5s',
    };
    const launch = () => install.start([role, ...flags], { env });
    const member = {
      name,
      database,
      cluster,
      process: await launch(),
      restart: async () => void (member.process = await launch()),
    };
    return member;
  }

  const watchers = [await startMember('watcher', 'watcher-1'), await startMember('watcher', 'watcher-2')];
  const workers = [await startMember('worker', 'worker-1'), await startMember('worker', 'worker-2')];
  return {
    flags,
    watchers,
    workers,
    /** The first watcher while nobody leads, or the database is away. */
    async leader() {
      const holder = await leaseHolder(install.dataSource.manager, 'test', 'watch').catch(() => null);
      return watchers.find(({ process }) => holder?.includes(`:${process.child.pid}:`)) ?? watchers[0];
    },
    close: () => [...watchers, ...workers].forEach(({ database, cluster }) => (database.close(), cluster.close())),
  };
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;
