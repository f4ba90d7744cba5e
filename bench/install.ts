import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { objectDraft } from '#domain/log/drafts';
import { append } from '#event-log/append';
import { ensureCluster } from '#event-log/clusters';
import { ENTITIES } from '#event-log/entities';
import { acquireLease, releaseLease } from '#event-log/leases';
import { MIGRATIONS } from '#migrations/all';
import { withConnection } from '#platform/database/connection';
import { openDataSource } from '#platform/database/data-source';
import { migrate } from '#platform/database/schema';
import { removeDirectory, temporaryDirectory } from '../test/support/processes.js';
import { startVoltrail, type Running } from '../test/support/voltrail.js';
import { until } from './measure.js';

const APPEND_BATCH = 500;
let databases = 0;

/** A migrated database of its own on the benchmark's server, and the processes that work on it. */
export async function createInstall(serverUrl: string, config: object = {}) {
  const name = `bench_${(databases += 1)}`;
  const onServer = (statement: string) => withConnection(serverUrl, (client) => client.query(statement));
  await onServer(`CREATE DATABASE ${name}`);
  const url = serverUrl.replace(/\w+$/, name);
  await migrate(url, MIGRATIONS);
  const dataSource = await openDataSource(url, ENTITIES);
  const directory = temporaryDirectory();
  const env = { DATABASE_URL: url, VOLTRAIL_CONFIG: join(directory, 'voltrail.yaml') };
  writeFileSync(env.VOLTRAIL_CONFIG, JSON.stringify({ limits: { requestsPerMinute: 0 }, ...config }));
  const started: Running[] = [];
  const value = async (query: string, parameters: unknown[] = []) =>
    Number(Object.values((await dataSource.query(query, parameters))[0] ?? {})[0]);
  const unfolded = () =>
    value(
      `SELECT sum(head_seq - coalesce(checkpoint, 0)) FROM clusters LEFT JOIN generations ON cluster = name AND active`,
    );
  return {
    url,
    env,
    dataSource,
    value,
    unfolded,
    folded: () => until('the log is folded', async () => (await unfolded()) === 0),
    async start(...args: string[]) {
      started.push(await startVoltrail(args, { env }));
      return started.at(-1)!;
    },
    /** Parses, reduces, hashes and commits the lines of a recording as the watcher does. */
    async append(cluster: string, lines: Iterable<string> | AsyncIterable<string>) {
      await ensureCluster(dataSource.manager, cluster, 'watch');
      const lease = (await acquireLease(dataSource.manager, cluster, 'watch'))!;
      let drafts = [];
      let writing: Promise<unknown> = Promise.resolve();
      const flush = async () => {
        await writing;
        writing = append(dataSource.manager, lease, { drafts, watermark: drafts.at(-1)?.observedAt - 30_000 || null });
        drafts = [];
      };
      for await (const line of lines) {
        const { observedAt, type, object } = JSON.parse(line);
        const draft = objectDraft({ observedAt: Date.parse(observedAt), type, origin: 'watch', object });
        if (draft && drafts.push(draft) === APPEND_BATCH) await flush();
      }
      await flush();
      await writing;
      await releaseLease(dataSource.manager, lease);
    },
    stopAll: () => Promise.all(started.splice(0).map((running) => running.stop())),
    async close() {
      await this.stopAll();
      await dataSource.destroy();
      await onServer(`DROP DATABASE ${name} WITH (FORCE)`);
      removeDirectory(directory);
    },
  };
}

export type Install = Awaited<ReturnType<typeof createInstall>>;
