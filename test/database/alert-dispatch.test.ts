import sql from 'sql-template-tag';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { acknowledge, withdrawAcknowledgement } from '#alerts/acknowledgements';
import { alertsSchema } from '#alerts/config';
import { findDeliveries } from '#alerts/deliveries';
import { createSilence, endSilence, findSilences } from '#alerts/silences';
import { DAY, HOUR, iso, MINUTE, SECOND } from '#domain/time';
import { ensureCluster, listClusters, setRetired } from '#event-log/clusters';
import { Dispatcher } from '#worker/alerts/dispatcher';
import { forgetAlerts, raise, resolved, store, stuck } from '../support/alerts.js';
import { createDatabase, type TestDatabase } from '../support/database.js';

// Time is an input here: the tests go through hours with the default settings, and read what was queued.

const START = Date.parse('2030-01-07T08:00:00Z');
const UNUSED_URL = 'http://127.0.0.1/never-posted-to';

let database: TestDatabase;
let now: number;
let workers: Dispatcher[];

function configure(section: object = {}, slackWebhookUrl: string | null = UNUSED_URL) {
  const surroundings = { slackWebhookUrl: slackWebhookUrl ?? undefined, publicUrl: 'https://vt.example.com', env: {} };
  const config = alertsSchema(surroundings).parse({ unheardAfter: 0, ...section });
  workers = [1, 2].map(() => new Dispatcher(database.dataSource, config));
}

const round = () => Promise.all(workers.map((worker) => worker.run(now)));

async function pass(duration: number, step = duration) {
  for (const end = now + duration; now < end; await round()) now += step;
}

const happen = (...facts) => raise(database.dataSource, facts, { now, groupWait: 10 * SECOND });
const queued = async () => (await findDeliveries(database.dataSource.manager, sql`TRUE`, 1000)).toReversed();
const kinds = async () => (await queued()).map(({ kind }) => kind);
const count = async (table: string) => (await database.dataSource.query(`SELECT FROM ${table}`)).length;

async function announce(fact = stuck('data-0', { since: iso(now - 10 * MINUTE) })) {
  await happen(fact);
  await pass(10 * SECOND);
  return fact;
}

beforeAll(async () => {
  database = await createDatabase();
  await ensureCluster(database.dataSource.manager, 'prod', 'watch');
});
afterAll(() => database.close());
beforeEach(async () => {
  await forgetAlerts(database.dataSource);
  await setRetired(database.dataSource.manager, 'prod', false, START);
  now = START;
  configure();
  await round();
});

describe('an anomaly', () => {
  test('is posted once, then resolved with its duration, and then forgotten', async () => {
    const fact = await announce();
    await pass(20 * MINUTE, 5 * MINUTE);
    await happen(resolved(fact, now));
    await pass(2 * MINUTE, 10 * SECOND);
    expect(await queued()).toMatchObject([
      { kind: 'opened', webhook: 'default', anomalies: [fact.anomaly.id] },
      { kind: 'resolved', text: expect.stringContaining('Resolved after 30m10s: resize-stalled* · db/data-0 in prod') },
    ]);
    await pass(HOUR);
    expect(await count('alerts')).toBe(0);
  });

  test('is told as it is by the time of the message', async () => {
    const fact = stuck('data-0');
    await happen(fact);
    await store(database.dataSource, [{ ...fact, anomaly: { ...fact.anomaly, driverMessage: 'a later error' } }]);
    await pass(10 * SECOND);
    expect((await queued())[0].text).toContain('a later error');
  });

  test('that gives way to another does not pass for an all-clear', async () => {
    const fact = await announce(stuck('data-0', { rule: 'resize-not-started' }));
    await happen(resolved(fact), stuck('data-0'));
    await pass(2 * MINUTE, MINUTE);
    expect((await queued()).find(({ kind }) => kind === 'resolved')!.text).toMatch(
      /Resolved.*resize-not-started[^]*Still open:\* resize-stalled/,
    );
  });

  test('whose severity rises from info is posted then', async () => {
    const fact = await announce(stuck('data-0', { severity: 'info' }));
    await announce({ ...fact, anomaly: { ...fact.anomaly, severity: 'warning' } });
    expect(await queued()).toMatchObject([{ text: expect.stringContaining('*Warning: ') }]);
  });

  test('that ends before it was posted, or is only info, makes no message', async () => {
    const [brief, info] = [stuck('brief'), stuck('info', { severity: 'info' })];
    await happen(brief, info);
    await happen(resolved(brief));
    await pass(MINUTE);
    await happen(resolved(info));
    await pass(5 * MINUTE, MINUTE);
    expect([await kinds(), await count('alerts')]).toEqual([[], 0]);
  });

  test('that is open when the first webhook is configured is posted then', async () => {
    configure({}, null);
    await announce();
    expect(await kinds()).toEqual([]);
    configure();
    await pass(SECOND);
    expect(await kinds()).toEqual(['opened']);
  });
});

describe('grouping', () => {
  test('claims that get stuck and recover over minutes make a handful of messages', async () => {
    const facts = Array.from({ length: 2500 }, (_, index) => stuck(`data-${index}`));
    for (const change of [(fact) => fact, resolved]) {
      for (let from = 0; from < facts.length; from += 250) {
        await happen(...facts.slice(from, from + 250).map((fact) => change(fact)));
        await pass(20 * SECOND);
      }
      await pass(6 * MINUTE, MINUTE);
    }
    const messages = await queued();
    expect(messages.map(({ kind }) => kind)).toEqual(['opened', 'opened', 'resolved', 'resolved']);
    expect(messages.reduce((sum, { anomalyCount }) => sum + anomalyCount, 0)).toBe(5000);
    expect(messages[1].text).toMatch(/2250 claims in prod[^]*… and 2240 more/);
  });

  test('another rule, driver or cluster is another message', async () => {
    const others = [{}, { rule: 'claim-lost' }, { driver: 'other' }, { cluster: 'staging' }] as const;
    await happen(stuck('a'), ...others.map((other) => stuck(`b-${Object.keys(other).join()}`, other)));
    await pass(10 * SECOND);
    expect((await queued()).map(({ anomalyCount }) => anomalyCount).sort((a, b) => a - b)).toEqual([1, 1, 1, 2]);
  });

  test("a webhook hears only of its own claims, and does not wait for another's messages", async () => {
    configure({ webhooks: { pay: { url: UNUSED_URL } }, routes: [{ match: { namespace: 'pay' }, to: 'pay' }] });
    await announce(stuck('ours'));
    await announce(stuck('theirs', { namespace: 'pay' }));
    expect(await queued()).toMatchObject([
      { webhook: 'default', anomalyCount: 1, text: expect.stringContaining('db/ours') },
      { webhook: 'pay', anomalyCount: 1, text: expect.stringContaining('pay/theirs') },
    ]);
  });
});

describe('flapping', () => {
  async function flap(times: number, open: number, away: number) {
    for (let episode = 0; episode < times; episode++) {
      const fact = stuck('data-0', { severity: 'warning' });
      await happen(fact);
      await pass(open, open / 2);
      await happen(resolved(fact, now));
      await pass(away, away / 2);
    }
    await pass(2 * HOUR, HOUR);
  }

  test('with short pauses is one alert', async () => {
    await flap(8, MINUTE, 30 * SECOND);
    expect(await kinds()).toEqual(['opened', 'resolved']);
  });

  test('with long pauses takes the resolution back once, and then waits for calm', async () => {
    await flap(8, 10 * MINUTE, 10 * MINUTE);
    expect(await kinds()).toEqual(['opened', 'resolved', 'reopened', 'resolved']);
    expect(await count('alerts')).toBe(0);
  });
});

describe('reminders', () => {
  test('come for criticals at the interval, except while acknowledged', async () => {
    const { manager } = database.dataSource;
    await happen(stuck('lesser', { rule: 'claim-pending', severity: 'warning' }));
    const { id } = (await announce()).anomaly;
    await pass(9 * HOUR, HOUR);
    expect(await kinds()).toEqual(['opened', 'opened', 'reminder', 'reminder']);
    const by = { author: 'oncall', comment: null, createdAt: new Date(now) };
    await acknowledge(manager, { anomaly: id, cluster: 'prod', namespace: 'db', ...by });
    await pass(9 * HOUR, 3 * HOUR);
    expect(await kinds()).toHaveLength(4);
    await withdrawAcknowledgement(manager, id, now);
    await pass(SECOND);
    expect((await kinds()).slice(4)).toEqual(['reminder']);
  });
});

describe('a silence', () => {
  const silence = (matchers, duration: number, startsIn = 0) => {
    const period = { startsAt: new Date(now + startsIn), expiresAt: new Date(now + startsIn + duration) };
    return createSilence(database.dataSource.manager, { matchers, reason: 'work', author: 'oncall', ...period }, now);
  };

  test('holds back what it matches until it expires, and what resolved meanwhile for good', async () => {
    await silence({ labelSelector: 'app=db' }, 30 * MINUTE);
    await silence({ namespace: 'db' }, HOUR, DAY);
    const [lasting, brief] = ['lasting', 'brief'].map((name) => stuck(name, { labels: { app: 'db' } }));
    const other = stuck('other');
    await happen(lasting, brief, other);
    await pass(10 * MINUTE, MINUTE);
    await happen(resolved(brief));
    await pass(19 * MINUTE);
    expect(await queued()).toMatchObject([{ anomalies: [other.anomaly.id] }]);
    await pass(MINUTE);
    expect((await queued()).slice(1)).toMatchObject([{ kind: 'opened', anomalies: [lasting.anomaly.id] }]);
  });

  test('that is ended early lets the alert through at once', async () => {
    await silence({ cluster: 'prod' }, DAY);
    await announce();
    const [active] = await findSilences(database.dataSource.manager, now, sql`TRUE`, 1);
    expect(await kinds()).toEqual([]);
    await database.dataSource.transaction((manager) => endSilence(manager, active, 'oncall', now));
    await pass(SECOND);
    expect(await kinds()).toEqual(['opened']);
  });

  test('stops reminders, but not the resolution of what was announced', async () => {
    const fact = await announce();
    await silence({ claim: 'data-0' }, DAY);
    await pass(5 * HOUR);
    await happen(resolved(fact));
    await pass(2 * MINUTE);
    expect(await kinds()).toEqual(['opened', 'resolved']);
  });
});

describe('after a rebuild', () => {
  async function rebuildAs(...facts) {
    await database.dataSource.query('DELETE FROM anomalies');
    await store(database.dataSource, facts);
  }

  test('what vanished and what appeared make no message, and nothing is left behind', async () => {
    await announce();
    const appeared = stuck('appeared');
    await rebuildAs(appeared);
    await pass(5 * HOUR, HOUR);
    await happen(resolved(appeared));
    await pass(2 * MINUTE);
    expect([await kinds(), await count('alerts')]).toEqual([['opened'], 0]);
  });

  test('an alert follows its anomaly to a new id', async () => {
    await announce();
    const renamed = stuck('data-0');
    await rebuildAs(renamed);
    await pass(5 * HOUR);
    expect((await queued()).slice(1)).toMatchObject([{ kind: 'reminder', anomalies: [renamed.anomaly.id] }]);
  });

  test('an anomaly that resolved while it ran is called resolved', async () => {
    await rebuildAs(resolved(await announce()));
    await pass(2 * HOUR, HOUR);
    expect(await kinds()).toEqual(['opened', 'resolved']);
  });
});

describe('a cluster', () => {
  const hear = () => database.dataSource.sql`UPDATE clusters SET watermark = ${iso(now)}, last_error = 'HTTP 401'`;

  test('that is not heard from is an alert, which resolves when it is', async () => {
    configure({ unheardAfter: '5m' });
    await hear();
    await pass(5 * MINUTE, 20 * SECOND);
    expect(await kinds()).toEqual([]);
    await pass(2 * MINUTE, 20 * SECOND);
    expect(await queued()).toMatchObject([{ rule: 'cluster-not-heard-from', text: expect.stringContaining('401') }]);
    await hear();
    await pass(2 * MINUTE, 20 * SECOND);
    expect(await kinds()).toEqual(['opened', 'resolved']);
  });

  test("is not blamed for voltrail's own downtime", async () => {
    configure({ unheardAfter: '5m' });
    await hear();
    await pass(20 * SECOND);
    await pass(DAY);
    await pass(2 * MINUTE, 20 * SECOND);
    expect(await kinds()).toEqual([]);
  });

  test('that is retired stops alerting', async () => {
    configure({ unheardAfter: '1m' });
    await hear();
    await announce();
    await happen(stuck('late', { rule: 'claim-lost' }));
    await setRetired(database.dataSource.manager, 'prod', true, now);
    await pass(3 * MINUTE, 20 * SECOND);
    await pass(5 * HOUR);
    expect(await kinds()).toEqual(['opened']);
  });
});

test('the digest goes out once for each scheduled time, with the head hash', async () => {
  await store(database.dataSource, [
    stuck('a'),
    stuck('b'),
    stuck('c', { rule: 'claim-pending', severity: 'warning' }),
  ]);
  const section = { digest: { schedule: '30 9 * * 1', timezone: 'Europe/Berlin' } };
  configure(section);
  await pass(29 * MINUTE);
  expect(await kinds()).toEqual([]);
  await pass(2 * MINUTE, MINUTE);
  configure(section);
  await pass(MINUTE);
  const [{ headSeq, headHash }] = await listClusters(database.dataSource.manager);
  const [digest, ...others] = await queued();
  expect(others).toEqual([]);
  expect(digest.text).toContain('2029-12-31 08:30:00 UTC to 2030-01-07 08:30:00 UTC');
  expect(digest.text).toContain('Open: 2 resize-stalled (critical), 1 claim-pending (warning)');
  expect(digest.text).toContain(`${headSeq}:${headHash}`);
});

test('old deliveries, silences and acknowledgements are removed', async () => {
  const { manager } = database.dataSource;
  const [open, gone] = [await announce(stuck('open', { severity: 'warning' })), stuck('gone')];
  const times = { createdAt: new Date(now), startsAt: new Date(now), expiresAt: new Date(now + HOUR) };
  const made = { cluster: 'prod', namespace: 'db', author: 'oncall', comment: null, reason: 'work', ...times };
  for (const { anomaly } of [open, gone]) await acknowledge(manager, { ...made, anomaly: anomaly.id });
  await createSilence(manager, { ...made, matchers: { claim: 'x' } }, now);
  await manager.sql`UPDATE deliveries SET state = 'delivered', ended_at = created_at`;
  const counts = () => Promise.all(['deliveries', 'silences', 'acknowledgements'].map(count));
  await pass(89 * DAY);
  expect(await counts()).toEqual([1, 1, 2]);
  await pass(2 * DAY);
  expect(await counts()).toEqual([0, 0, 1]);
});
