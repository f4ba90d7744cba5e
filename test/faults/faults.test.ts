import { afterAll, beforeAll, expect, test } from 'vitest';
import { CLAIM, VOLUME } from '#domain/kubernetes/objects';
import { isChange } from '#domain/log/entry';
import { MINUTE, SECOND } from '#domain/time';
import { startLiveInstall, type LiveInstall } from '../support/live-install.js';
import { hasEnded } from '../support/processes.js';
import { startSlack, type Slack } from '../support/slack.js';
import { runVoltrail } from '../support/voltrail.js';
import { Injector, planFaults } from './faults.js';
import { GRACE, startFleet, type Fleet } from './fleet.js';
import { Writer, type Period } from './writer.js';

const COUNT = Number(process.env.VOLTRAIL_TEST_FAULTS ?? 26);
const SEED = Number(process.env.VOLTRAIL_TEST_SEED ?? 1);
const FAULTS_PER_STUCK_CLAIM = 5;

let install: LiveInstall;
let slack: Slack;
let fleet: Fleet;
let writer: Writer;
let injector: Injector;

beforeAll(
  async () => {
    install = await startLiveInstall();
    slack = await startSlack();
    writer = new Writer(install.plane);
    await writer.prepare(Math.ceil(COUNT / FAULTS_PER_STUCK_CLAIM));
    fleet = await startFleet(install, slack.url());
    injector = new Injector(install, fleet, writer);
    await install.log.caughtUp();

    writer.start();
    for (const [n, fault] of planFaults(COUNT, SEED).entries()) {
      if (n % FAULTS_PER_STUCK_CLAIM === 0) await writer.leaveOneStuck();
      await injector.begin(fault);
    }
    await injector.healed();
    await writer.stop();
    await install.log.caughtUp(Date.now() + GRACE);
  },
  5 * MINUTE + COUNT * 20 * SECOND,
);

afterAll(async () => {
  fleet?.close();
  await slack?.stop();
  await install?.close();
});

const query = (sql: string) => install.dataSource.query(sql);
const overlap = (a: Period, b: Period) => a.from <= b.to && b.from <= a.to;
const versionKey = ({ uid, resourceVersion }) => `${uid}@${resourceVersion}`;

const lossyPeriods = async (kind: string) =>
  (await install.log.interruptions(kind))
    .filter(({ mode }) => mode === 'lossy')
    .map((gap) => ({ ...gap, from: Date.parse(gap.from), to: Date.parse(gap.to) }));

const observed = async () =>
  (await install.log.entries()).filter((entry) => isChange(entry) && entry.origin !== 'inferred');

async function folded() {
  const { headSeq, watermark } = await install.log.row();
  const caughtUp = `SELECT FROM generations WHERE active AND checkpoint >= ${headSeq}
    AND (next_due IS NULL OR next_due > to_timestamp(${watermark} / 1000.0))`;
  await expect.poll(() => query(caughtUp)).toHaveLength(1);
}

test('no process ended of its own accord', () => {
  const ended = [...fleet.watchers, ...fleet.workers].filter(({ process }) => hasEnded(process.child));
  expect(ended.map(({ process }) => process.output())).toEqual([]);
});

test('every version is in the log once, or lies inside a recorded lossy interruption', async () => {
  const logged = new Set<string>();
  expect((await observed()).map(versionKey).filter((key) => logged.has(key) || !logged.add(key))).toEqual([]);
  const gaps = { [CLAIM]: await lossyPeriods(CLAIM), [VOLUME]: await lossyPeriods(VOLUME) };
  const missing = writer.versions.filter((version) => !logged.has(versionKey(version)));
  expect(missing.filter((version) => !gaps[version.kind].some((gap) => overlap(gap, version)))).toEqual([]);
  expect(missing.length).toBeLessThan(writer.versions.length / 2);
  console.info(
    `Seed ${SEED}, ${COUNT} faults: ${writer.versions.length} versions written, ${missing.length} of them inside`,
    `${gaps[CLAIM].length + gaps[VOLUME].length} lossy interruptions from ${injector.apiServerOutages.length} API server`,
    `restarts; ${writer.resizes.length} healthy resizes, ${writer.leftStuck.length} left stuck.`,
  );
});

test('only a restart of the API server lost anything', async () => {
  const gaps = [...(await lossyPeriods(CLAIM)), ...(await lossyPeriods(VOLUME))];
  const isExplained = (gap) =>
    !gap.reason.includes('differed') && injector.apiServerOutages.some((outage) => overlap(outage, gap));
  expect(gaps.filter((gap) => !isExplained(gap))).toEqual([]);
});

test('the watermark never passed a version that was still to come', async () => {
  const writtenBy = new Map(writer.versions.map((version) => [versionKey(version), version.to]));
  expect((await observed()).filter((entry) => entry.watermark > writtenBy.get(versionKey(entry)))).toEqual([]);
});

test('the claims that are known are those that exist', async () => {
  const known = async () =>
    new Set((await query('SELECT uid FROM current_claims WHERE gone_at IS NULL')).map(({ uid }) => uid));
  const difference = async () => {
    const uids = await known();
    const { items } = await install.plane.api.get('/api/v1/persistentvolumeclaims');
    return [...items.filter(({ metadata }) => !uids.delete(metadata.uid)), ...uids];
  };
  await expect.poll(difference).toEqual([]);
});

test('the chain verifies', async () => {
  expect(await runVoltrail(['verify'], { env: install.env })).toMatchObject({ code: 0 });
});

test('no healthy resize was called stuck', async () => {
  await folded();
  // A machine may be so busy that a resize does outlast the grace period. Conditions drop the fractions of a second.
  const slow = writer.resizes.filter(({ from, to }) => to - from >= GRACE - SECOND);
  expect(slow.length).toBeLessThan(writer.resizes.length / 10);
  const anomalies = await query(`SELECT claim_uid, body FROM current_anomalies WHERE claims::text LIKE '%"healthy/%'`);
  const isDeserved = ({ claim_uid, body }) =>
    slow.some(
      (resize) =>
        resize.uid === claim_uid && overlap(resize, { from: Date.parse(body.since), to: Date.parse(body.openedAt) }),
    );
  expect(anomalies.filter((anomaly) => !isDeserved(anomaly))).toEqual([]);
});

test('every status left behind is one open anomaly, and every anomaly was delivered', async () => {
  await folded();
  const left = await query(
    `SELECT subject_uid, resolved_at FROM current_anomalies WHERE rule = 'resize-status-not-cleared'`,
  );
  expect(left).toHaveLength(writer.leftStuck.length);
  expect(left).toEqual(
    expect.arrayContaining(writer.leftStuck.map(({ uid }) => ({ subject_uid: uid, resolved_at: null }))),
  );

  const delivered = `deliveries WHERE state = 'delivered' AND kind IN ('opened', 'reopened')`;
  const undelivered = `SELECT body FROM current_anomalies
    WHERE resolved_at IS NULL AND severity <> 'info' AND id NOT IN (SELECT unnest(anomalies) FROM ${delivered})`;
  await expect.poll(() => query(undelivered), { timeout: 110 * SECOND }).toEqual([]);
  const texts = (await query(`SELECT message ->> 'text' AS text FROM ${delivered}`)).map(({ text }) => text);
  expect(slack.messages()).toEqual(expect.arrayContaining(texts));
});

test('the read model equals a rebuild', async () => {
  for (const { process } of fleet.watchers) expect(await process.stop()).toBe(0);
  await folded();
  const views = await query(`SELECT viewname FROM pg_views WHERE viewname LIKE 'current\\_%'`);
  expect(views).toContainEqual({ viewname: 'current_anomalies' });
  const generation = async () => (await query('SELECT generation FROM generations WHERE active'))[0].generation;
  const rows = ({ viewname }) =>
    query(`SELECT (to_jsonb(t) - 'generation')::text AS row FROM ${viewname} t ORDER BY 1`);
  const [before, first] = [await Promise.all(views.map(rows)), await generation()];
  expect(await runVoltrail(['rebuild', ...fleet.flags], { env: install.env })).toMatchObject({ code: 0 });
  expect(await generation()).not.toBe(first);
  expect(await Promise.all(views.map(rows))).toEqual(before);
});
