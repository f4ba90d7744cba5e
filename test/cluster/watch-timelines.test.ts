import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { claimRoute, startLiveInstall, type LiveInstall } from '../support/live-install.js';
import { createAttributesClass, createBoundClaim } from '../support/storage.js';

let install: LiveInstall;
beforeAll(async () => void (install = await startLiveInstall()));
afterEach(() => install.stopVoltrail());
afterAll(() => install.close());

async function follow(namespace: string, flags: string[] = []) {
  const up = await install.start(['up', ...flags]);
  const claim = await createBoundClaim(install.plane, { namespace });
  const timeline = () => up.get(`${claimRoute(claim)}/timeline`);
  const history = async () => (await up.get(`${claimRoute(claim)}/history`))?.items ?? [];
  await expect.poll(async () => (await history()).at(-1)?.object.status.phase).toBe('Bound');
  /** Waits for the write to be the last step of the claim's one operation. */
  const shows = async (write, type: string, operation: object) => {
    const { resourceVersion } = (await write).metadata;
    const lastSteps = async () =>
      (await timeline())?.operations.map((shown) => ({ ...shown, step: shown.steps.at(-1) }));
    await expect.poll(lastSteps).toMatchObject([{ ...operation, step: { type, resourceVersion } }]);
  };
  return { up, claim, timeline, history, shows };
}

test('a resize appears step by step, with every version of the claim', async () => {
  const { claim, shows, history, timeline } = await follow('resize');
  const running = { kind: 'resize', from: '1Gi', to: '2Gi', outcome: 'in-progress' };
  await shows(claim.requestSize('2Gi'), 'requested', running);
  await shows(claim.startControllerResize('2Gi'), 'controller-working', running);
  await shows(claim.finishControllerResize('2Gi'), 'waiting-for-node', running);
  await shows(claim.startNodeResize(), 'node-working', running);
  await shows(claim.finishNodeResize('2Gi'), 'done', { ...running, outcome: 'succeeded' });

  const { operations, anomalies } = await timeline();
  const versions = await history();
  expect(versions.slice(-5).map(({ seq }) => seq)).toEqual(operations[0].steps.map(({ seq }) => seq));
  expect(versions.at(-1).object).toEqual(await claim.get());
  expect(anomalies).toEqual([]);
});

test('a modify appears step by step or, on a version without that, its kind is known to be missing', async () => {
  const { claim, shows } = await follow('modify');
  const offered = install.plane.attributesClassApiVersion !== null;
  await expect.poll(() => install.log.coverage('VolumeAttributesClass')).toEqual([offered ? '* covered' : '* missing']);
  if (!offered) return;
  await createAttributesClass(install.plane, 'gold');
  const running = { kind: 'modify', from: null, to: 'gold', outcome: 'in-progress' };
  await shows(claim.requestAttributesClass('gold'), 'requested', running);
  await shows(claim.startModify('gold'), 'controller-working', running);
  await shows(claim.finishModify('gold'), 'done', { ...running, outcome: 'succeeded' });
});

test('a status left behind opens its anomaly with no further write, and clearing it resolves it', async () => {
  const { up, claim } = await follow('left', ['--grace', '2s']);
  const anomalies = async () => (await up.get('/v1/anomalies?rule=resize-status-not-cleared')).items;
  await claim.requestSize('2Gi');
  await claim.startControllerResize('2Gi');
  await claim.finishControllerResize('2Gi');
  await claim.finishLeavingStatus('2Gi');
  await expect.poll(anomalies).toMatchObject([{ state: 'open', subject: { uid: claim.uid } }]);
  const [{ id, since, openedAt }] = await anomalies();
  expect(Date.parse(openedAt) - Date.parse(since)).toBe(2000);
  await claim.finishNodeResize('2Gi');
  await expect.poll(anomalies).toMatchObject([{ id, state: 'resolved' }]);
});
