import { Logger } from '@nestjs/common';
import { Registry } from 'prom-client';
import { afterAll, beforeAll, describe, test, vi, type TestContext } from 'vitest';
import { postToInbox } from '#event-log/audit-inbox';
import { setRetired } from '#event-log/clusters';
import { dropCursors } from '#event-log/cursors';
import { startWatcher } from '#watcher/main';
import { createDatabase, type TestDatabase } from '../support/database.js';
import { answer, mockClaim, startMockApiServer } from '../support/mock-api-server.js';
import { logOf } from '../support/watching.js';

const CLAIM = 'PersistentVolumeClaim';

let database: TestDatabase;
beforeAll(async () => {
  Logger.overrideLogger(false);
  database = await createDatabase();
});
afterAll(() => database.close());

/** A cluster of the test's own, with the claims `a` and `b`. */
async function setUp({ task, onTestFinished }: TestContext) {
  const server = await startMockApiServer();
  const cluster = `c${task.id}`;
  let app;
  const stop = async () => {
    await app?.close();
    app = undefined;
  };
  const start = async (settings = {}) => {
    const kubeconfig = server.kubeconfig();
    app = await startWatcher(
      database.settings({ kubeconfig, cluster, grace: 2000, compareEvery: 0, ...settings }),
      false,
    );
  };
  onTestFinished(() => stop().then(() => server.close()));
  for (const name of ['a', 'b']) server.put(mockClaim(name));
  const log = logOf(database.dataSource.manager, cluster);
  return {
    server,
    cluster,
    log,
    start,
    stop,
    record: (settings = {}) => start(settings).then(() => log.caughtUp()),
    modes: async (kind?: string) => (await log.interruptions(kind)).map(({ mode }) => mode),
    lossy: async () => (await log.interruptions()).filter(({ mode }) => mode === 'lossy'),
    metrics: () => app.get(Registry).metrics(),
    /** Waits until the server has had so many more requests of a sort. */
    async served(count: number, matches) {
      const before = server.requests.length;
      await vi.waitUntil(() => server.requests.slice(before).filter(matches).length >= count, 60_000);
    },
  };
}

const LISTED = ['ADDED a list', 'ADDED b list'];
const watchOf = (kind: string) => (request) => request.watch && request.kind === kind;
const listOf = (kind: string) => (request) => request.query.get('limit') === '500' && request.kind === kind;
const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;

describe.concurrent('recording', () => {
  test('lists in pages, then appends each version', async (context) => {
    const { server, log, record, metrics, modes, cluster } = await setUp(context);
    const { expect } = context;
    server.pageSize = 1;
    await record();
    server.put(mockClaim('a', '2Gi'));
    server.delete(mockClaim('b'));
    await log.caughtUp();
    expect(await log.changes()).toEqual([...LISTED, 'MODIFIED a watch', 'DELETED b watch']);
    expect(await log.coverage(CLAIM)).toEqual(['* covered']);
    expect(await modes()).not.toContain('lossy');
    await expect
      .poll(log.row)
      .toMatchObject({ uid: server.clusterUid, context: 'mock', status: 'watching', lastError: null });
    expect(await metrics()).toContain(`voltrail_watcher_leader{cluster="${cluster}"} 1`);
    expect(await metrics()).toContain(`voltrail_watcher_lag_seconds{cluster="${cluster}"}`);
  });

  test('keeps Pods only when their reduced form changes, in a relist too, and no expiry of an Event', async (context) => {
    const { server, log, record, stop } = await setUp(context);
    const spec = { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'a' } }] };
    const pod = (status) => ({ kind: 'Pod', metadata: { name: 'db', namespace: 'default' }, spec, status });
    const event = { kind: 'Event', metadata: { name: 'e', namespace: 'default' }, involvedObject: { kind: CLAIM } };
    await record();
    for (const status of [{ phase: 'Pending' }, { phase: 'Pending', podIP: 'x' }, { phase: 'Running' }])
      server.put(pod(status));
    server.put({ kind: 'Pod', metadata: { name: 'stateless', namespace: 'default' } });
    server.put(event);
    await log.caughtUp();
    await stop();
    server.put(pod({ phase: 'Running', podIP: 'y' }));
    server.delete(event);
    server.compact();
    await record();
    context.expect(await log.changes('Pod')).toEqual(['ADDED db watch', 'MODIFIED db watch']);
    context.expect(await log.changes('Event')).toEqual(['ADDED e watch']);
  });

  test('drains the audit inbox', async (context) => {
    const { log, record, cluster } = await setUp(context);
    await record();
    const audit = {
      auditId: '1',
      at: new Date().toISOString(),
      kind: CLAIM,
      namespace: 'default',
      name: 'a',
      user: 'dev',
    };
    await postToInbox(database.dataSource.manager, cluster, [audit]);
    await context.expect
      .poll(async () => (await log.entries()).filter(({ type }) => type === 'AUDIT'))
      .toMatchObject([{ object: audit }]);
  });

  test('stops while the cluster is retired', async (context) => {
    const { server, log, record, cluster, metrics } = await setUp(context);
    await record();
    await setRetired(database.dataSource.manager, cluster, true, Date.now());
    await context.expect.poll(metrics).toContain(`voltrail_watcher_leader{cluster="${cluster}"} 0`);
    server.put(mockClaim('c'));
    await setRetired(database.dataSource.manager, cluster, false, Date.now());
    await log.caughtUp();
    const types = (await log.entries())
      .map(({ type }) => type)
      .filter((type) => type === 'RETIRED' || type === 'ADDED');
    context.expect(types.slice(-3)).toEqual(['RETIRED', 'RETIRED', 'ADDED']);
  });
});

describe.concurrent('interruptions', () => {
  test('a restart resumes from the stored cursor without a list, and is on record as delayed', async (context) => {
    const { server, log, record, stop } = await setUp(context);
    const { expect } = context;
    await record();
    await stop();
    expect(await log.row()).toMatchObject({ status: 'stopped' });
    const missedAt = Date.now();
    for (const size of ['2Gi', '3Gi']) server.put(mockClaim('a', size));
    await record();
    expect(await log.changes()).toEqual([...LISTED, 'MODIFIED a watch', 'MODIFIED a watch']);
    expect(server.requests.filter(listOf(CLAIM))).toHaveLength(1);
    const gap = (await log.interruptions()).find(({ reason }) => reason === 'voltrail was not watching.');
    expect(gap.mode).toBe('delayed');
    expect(Date.parse(gap.from)).toBeLessThanOrEqual(missedAt);
    expect(Date.parse(gap.to)).toBeGreaterThanOrEqual(missedAt);
  });

  test('a bookmark moves the cursor, so that a compaction of what other kinds wrote loses nothing', async (context) => {
    const { server, log, record, lossy, served } = await setUp(context);
    await record();
    const { resourceVersion } = server.put({ kind: 'StorageClass', metadata: { name: 'fast' } }).metadata;
    server.intercept = (request, response) =>
      watchOf(CLAIM)(request) && response.end(line('BOOKMARK', { metadata: { resourceVersion } }));
    await served(1, (request) => watchOf(CLAIM)(request) && request.query.get('resourceVersion') === resourceVersion);
    server.intercept = () => false;
    server.compact();
    await log.caughtUp();
    context.expect(await lossy()).toEqual([]);
    context.expect(await log.changes()).toEqual(LISTED);
  });

  test.for(['in the stream', 'as the status'])(
    'after a 410 %s, a list appends only what differs',
    async (form, context) => {
      const { server, log, record, stop, lossy } = await setUp(context);
      const { expect } = context;
      for (const name of ['same', 'reused']) server.put(mockClaim(name));
      await record();
      await stop();
      const missedAt = Date.now();
      for (const size of ['2Gi', '3Gi']) server.put(mockClaim('a', size));
      for (const name of ['b', 'reused']) server.delete(mockClaim(name));
      const { resourceVersion } = server.put(mockClaim('reused')).metadata;
      if (form === 'in the stream') server.compact();
      else {
        server.intercept = ({ watch, query }, response) =>
          watch && query.get('resourceVersion') !== resourceVersion && answer(response, 410);
      }
      server.pageSize = 1;
      await record();
      expect((await log.changes()).slice(4)).toEqual([
        'MODIFIED a list',
        'DELETED reused inferred',
        'ADDED reused list',
        'DELETED b inferred',
      ]);
      const [gap, ...others] = await lossy();
      expect(others).toEqual([]);
      expect(gap.reason).toContain('410 Gone');
      expect(Date.parse(gap.from)).toBeLessThanOrEqual(missedAt);
    },
  );

  test('a list whose later page has expired starts again, and infers no deletion', async (context) => {
    const { server, log, record } = await setUp(context);
    server.pageSize = 1;
    let expiries = 1;
    server.intercept = ({ query }, response) => query.has('continue') && expiries-- > 0 && answer(response, 410);
    await record();
    context.expect(await log.changes()).toEqual(LISTED);
  });

  test('a line that is no event is skipped by a list', async (context) => {
    const { server, log, record, lossy } = await setUp(context);
    await record();
    let faults = 1;
    server.intercept = (request, response) => watchOf(CLAIM)(request) && faults-- > 0 && response.end('{oops\n');
    await context.expect.poll(lossy).toMatchObject([{ reason: context.expect.stringContaining('no event') }]);
    await log.caughtUp();
  });

  test('a silent connection is given up, and what it withheld arrives', async (context) => {
    const { server, log, record, served, lossy } = await setUp(context);
    await record();
    server.intercept = (request, response) => watchOf(CLAIM)(request) && (response.flushHeaders() ?? true);
    await served(1, watchOf(CLAIM));
    server.intercept = () => false;
    server.put(mockClaim('c'));
    await log.caughtUp();
    context.expect(await log.changes()).toEqual([...LISTED, 'ADDED c watch']);
    context.expect((await log.interruptions()).map(({ reason }) => reason).join()).toContain('silent for 6s');
    context.expect(await lossy()).toEqual([]);
  });

  test('a 429 is obeyed', async (context) => {
    const { server, record } = await setUp(context);
    let refusals = 1;
    server.intercept = (request, response) =>
      listOf(CLAIM)(request) && refusals-- > 0 && answer(response, 429, {}, { 'Retry-After': '2' });
    await record();
    const [refused, retried] = server.requests.filter(listOf(CLAIM));
    context.expect(retried.at - refused.at).toBeGreaterThanOrEqual(1990);
  });

  test('a refused token shows on the cluster, and is retried', async (context) => {
    const { server, log, start } = await setUp(context);
    server.accepts = () => false;
    await start();
    const lastError = context.expect.stringMatching(/refused the credentials.*Sign in again/);
    await context.expect.poll(log.row).toMatchObject({ status: 'failing', lastError, watermark: null });
    server.accepts = () => true;
    await context.expect.poll(log.row).toMatchObject({ status: 'watching', lastError: null });
  });

  test('a log without cursors, as an export restores it, has a lossy gap from its watermark', async (context) => {
    const { log, record, stop, lossy, cluster } = await setUp(context);
    await record();
    await stop();
    const { watermark } = await log.row();
    await dropCursors(database.dataSource.manager, cluster);
    await record();
    context.expect(await lossy()).toMatchObject([{ from: new Date(watermark).toISOString() }]);
    context.expect(await log.changes()).toEqual(LISTED);
  });
});

describe.concurrent('the watermark', () => {
  test('waits for every first list', async (context) => {
    const { server, log, start, served } = await setUp(context);
    server.intercept = ({ kind }, response) => kind === 'StorageClass' && answer(response, 503);
    await start();
    await served(3, watchOf(CLAIM));
    context.expect(await log.row()).toMatchObject({ watermark: null });
    server.intercept = () => false;
    await log.caughtUp();
  });

  test('never passes a write that a backlog still holds, however cleanly the watches end', async (context) => {
    const { server, log, record, served } = await setUp(context);
    await record();
    const backlog = Array.from({ length: 4 }, (_, size) =>
      server.put(mockClaim('a', `${size + 2}Gi`), { silent: true }),
    );
    server.intercept = (request, response) => {
      if (!watchOf(CLAIM)(request)) return false;
      const next = backlog.find(({ metadata }) => +metadata.resourceVersion > +request.query.get('resourceVersion'));
      return next && response.write(line('MODIFIED', next)) && setTimeout(() => response.end(), 1000);
    };
    const writtenAt = Date.now();
    await served(1, watchOf(CLAIM));
    await log.caughtUp();
    const late = (await log.entries()).filter(({ type }) => type === 'MODIFIED');
    context.expect(late.map(({ watermark }) => watermark <= writtenAt)).toEqual([true, true, true, true]);
  });

  test('advances under writes that never pause', async (context) => {
    const { server, log, record } = await setUp(context);
    await record();
    let size = 1;
    const writer = setInterval(() => server.put(mockClaim('a', `${++size}Gi`)), 50);
    context.onTestFinished(() => clearInterval(writer));
    await log.caughtUp(Date.now() + 1500);
    context.expect((await log.changes()).length).toBeGreaterThan(LISTED.length);
  });
});

describe.concurrent('coverage', () => {
  test('kinds that are missing or forbidden are skipped, and taken up when they appear', async (context) => {
    const { server, log, record, modes } = await setUp(context);
    const { expect } = context;
    const refusals = { Pod: 403, VolumeAttributesClass: 404 };
    server.intercept = ({ kind }, response) => refusals[kind] && answer(response, refusals[kind]);
    await record();
    expect(await log.coverage('Pod')).toEqual(['* forbidden']);
    expect(await log.coverage('VolumeAttributesClass')).toEqual(['* missing']);
    server.intercept = () => false;
    await expect.poll(() => log.coverage('Pod')).toEqual(['* covered']);
    await expect.poll(() => log.coverage('VolumeAttributesClass')).toEqual(['* covered']);
    expect(await modes('Pod')).not.toContain('lossy');
  });

  test('claims that may be listed but not watched are not covered, and hold the watermark', async (context) => {
    const { server, log, start, served } = await setUp(context);
    const { expect } = context;
    server.intercept = (request, response) => watchOf(CLAIM)(request) && answer(response, 403);
    await start();
    await expect.poll(log.row).toMatchObject({ status: 'failing', lastError: expect.stringContaining('--namespace') });
    const { watermark } = await log.row();
    await served(3, watchOf('Pod'));
    expect(await log.coverage(CLAIM)).toEqual(['* forbidden']);
    expect(await log.row()).toMatchObject({ watermark });
  });

  test('a moment of 403, as from an API server that starts, loses nothing', async (context) => {
    const { server, log, record, served, lossy } = await setUp(context);
    await record();
    server.intercept = (_, response) => answer(response, 403);
    await served(1, ({ kind }) => kind === CLAIM);
    server.intercept = () => false;
    await log.caughtUp();
    context.expect(await lossy()).toEqual([]);
  });

  test('changing the namespaces lists anew, and deletes nothing that is merely out of sight', async (context) => {
    const { server, log, record, stop } = await setUp(context);
    const { expect } = context;
    server.put(mockClaim('c', '1Gi', 'other'));
    await record({ namespaces: ['default'] });
    expect(await log.changes()).toEqual(LISTED);
    expect(await log.coverage(CLAIM)).toEqual(['* unwatched', 'default covered']);
    await stop();
    await record({ excludeNamespaces: ['default'] });
    expect(await log.changes()).toEqual([...LISTED, 'ADDED c list']);
    expect(await log.coverage(CLAIM)).toEqual(['* covered', 'default unwatched']);
  });
});

describe.concurrent('a cluster that is not what it was', () => {
  test('a rebuilt one is replaced, not deleted', async (context) => {
    const { server, log, record, lossy } = await setUp(context);
    const { expect } = context;
    await record();
    const previousUid = server.clusterUid;
    server.rebuild();
    server.put(mockClaim('a'));
    await log.caughtUp();
    expect(await log.changes()).toEqual([...LISTED, 'ADDED a list']);
    const replacements = (await log.entries()).filter(({ type }) => type === 'REPLACED');
    expect(replacements).toMatchObject([{ object: { previousUid, uid: server.clusterUid } }]);
    expect(await lossy()).toEqual([]);
  });

  test('one whose kube-system may not be read is recorded without a uid', async (context) => {
    const { server, log, record } = await setUp(context);
    server.intercept = ({ kind }, response) => !kind && answer(response, 403);
    await record();
    context.expect(await log.row()).toMatchObject({ uid: null });
    context.expect(await log.changes()).toEqual(LISTED);
  });

  test.for([
    ['behind the cursor', 2, /etcd was restored/],
    ['at the cursor again', 0, /fresh list differed/],
  ])('a restored etcd that is %s is noticed, though a version repeats', async ([, behind, reason], context) => {
    const { server, log, record, lossy } = await setUp(context);
    const { expect } = context;
    await record({ compareEvery: 45_000 });
    const restore = server.backUp();
    const forgotten = server.put(mockClaim('a', '2Gi'));
    for (let write = 0; write < behind; write++) server.put(mockClaim('b', '2Gi'));
    await log.caughtUp();
    restore();
    expect(server.put(mockClaim('a', '5Gi')).metadata).toEqual(forgotten.metadata);
    await expect.poll(lossy).toMatchObject([{ reason: expect.stringMatching(reason) }]);
    await log.caughtUp();
    const versions = (await log.entries()).filter(({ name }) => name === 'a');
    expect(versions.map(({ object }) => object.spec.resources.requests.storage)).toEqual(['1Gi', '2Gi', '5Gi']);
  });
});

describe.concurrent('the comparison with a fresh list', () => {
  test('finds what the watch never sent', async (context) => {
    const { server, log, record, lossy } = await setUp(context);
    const { expect } = context;
    await record({ compareEvery: 1000 });
    const droppedAt = Date.now();
    server.put(mockClaim('a', '2Gi'), { silent: true });
    server.delete(mockClaim('b'), { silent: true });
    await expect.poll(log.changes).toEqual([...LISTED, 'MODIFIED a list', 'DELETED b inferred']);
    const [gap] = await lossy();
    expect(gap.reason).toBe('A fresh list differed from the log in 2 objects.');
    expect(Date.parse(gap.from)).toBeLessThanOrEqual(droppedAt);
  });

  test('is not misled by writes that race with its pages', async (context) => {
    const { server, log, record, served, lossy } = await setUp(context);
    await record({ compareEvery: 1000 });
    server.pageSize = 1;
    let writes = 0;
    server.intercept = (request) => {
      if (!listOf(CLAIM)(request) || writes > 40) return;
      server.put(mockClaim('b', `${++writes}Gi`));
      if (writes % 2 === 1) server.put(mockClaim('brief'));
      else server.delete(mockClaim('brief'));
    };
    await served(4, (request) => listOf(CLAIM)(request) && !request.query.has('continue'));
    await log.caughtUp();
    context.expect(await lossy()).toEqual([]);
  });
});
