import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { claimRoute, startLiveInstall, type LiveInstall } from '../support/live-install.js';
import { findProgram } from '../support/servers.js';
import { createAttributesClass, createBoundClaim, DRIVER, type TestClaim } from '../support/storage.js';

let install: LiveInstall;
let up: Awaited<ReturnType<LiveInstall['start']>>;

beforeAll(async () => {
  install = await startLiveInstall();
  up = await install.start(['up', '--grace', '2s']);
});
afterAll(() => install.close());

function runAsPrinted(command: string) {
  const { kubeconfig, directory } = install.plane;
  const env = {
    PATH: `${dirname(findProgram('kubectl'))}:${process.env.PATH}`,
    KUBECONFIG: kubeconfig,
    HOME: directory,
  };
  return promisify(execFile)('sh', ['-c', command], { env });
}

const anomaliesOf = async (claim: TestClaim) => (await up.get(`${claimRoute(claim)}/timeline`))?.anomalies ?? [];

async function opened(claim: TestClaim, rule: string) {
  const find = async () =>
    (await anomaliesOf(claim)).find((anomaly) => anomaly.rule === rule && anomaly.state === 'open');
  await expect.poll(find).toBeDefined();
  return find();
}

async function remedyResolves(claim: TestClaim, rule: string) {
  const { id, remedy } = await opened(claim, rule);
  for (const { command } of remedy) if (command) await runAsPrinted(command);
  await expect.poll(async () => (await anomaliesOf(claim)).find((anomaly) => anomaly.id === id).state).toBe('resolved');
}

async function leaveResizeStatus(name: string) {
  const claim = await createBoundClaim(install.plane, { name });
  await claim.requestSize('2Gi');
  await claim.startControllerResize('2Gi');
  await claim.finishControllerResize('2Gi');
  await claim.finishLeavingStatus('2Gi');
  return claim;
}

test('the printed remedy clears a resize status that was left behind', async () => {
  const claim = await leaveResizeStatus('left');
  await remedyResolves(claim, 'resize-status-not-cleared');
  expect((await claim.get()).status).toEqual({
    phase: 'Bound',
    accessModes: ['ReadWriteOnce'],
    capacity: { storage: '2Gi' },
    allocatedResources: { storage: '2Gi' },
  });
});

test('it unblocks the next request too, and is refused once the claim has moved on', async () => {
  const claim = await leaveResizeStatus('blocked');
  const { remedy } = await opened(claim, 'resize-status-not-cleared');
  await claim.requestSize('3Gi');
  await expect(runAsPrinted(remedy.at(-1).command)).rejects.toThrow('has been modified');
  await remedyResolves(claim, 'resize-blocked-by-stale-status');
});

test('the printed remedy clears a modify status and its condition, and no other condition', async () => {
  const claim = await createBoundClaim(install.plane, { name: 'modified' });
  const status = { conditions: ['ModifyingVolume', 'Unused'].map((type) => ({ type, status: 'True' })) };
  if (install.plane.attributesClassApiVersion) {
    await createAttributesClass(install.plane, 'gold');
    await claim.requestAttributesClass('gold');
    Object.assign(status, {
      currentVolumeAttributesClassName: 'gold',
      modifyVolumeStatus: { status: '', targetVolumeAttributesClassName: 'gold' },
    });
  }
  await claim.patchStatus('csi-resizer', status);
  await remedyResolves(claim, 'modify-status-not-cleared');
  const after = (await claim.get()).status;
  expect([after.modifyVolumeStatus, after.conditions.map(({ type }) => type)]).toEqual([undefined, ['Unused']]);
});

test('preflight agrees with the server on what it accepts and refuses', async () => {
  const { plane } = install;
  const classes = '/apis/storage.k8s.io/v1/storageclasses';
  const bound = (name: string, storageClass?: string) => createBoundClaim(plane, { name, storageClass, size: '2Gi' });
  await plane.api.create(classes, { metadata: { name: 'fixed' }, provisioner: DRIVER });
  const claims = [
    await bound('plain'),
    await bound('fixed', 'fixed'),
    await bound('orphan', 'gone'),
    await bound('refused'),
  ];
  await plane.api.delete(`${classes}/gone`);
  await claims[3].requestSize('9Gi');
  await claims[3].startControllerResize('9Gi');
  const spec = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'expandable',
    resources: { requests: { storage: '2Gi' } },
  };
  await plane.api.create('/api/v1/namespaces/default/persistentvolumeclaims', { metadata: { name: 'unbound' }, spec });

  const ask = (name: string, wish: string) => up.get(`${claimRoute({ namespace: 'default', name })}/preflight?${wish}`);
  async function serverAccepts(name: string, command: string) {
    const path = `/api/v1/namespaces/default/persistentvolumeclaims/${name}?dryRun=All`;
    const { status } = await plane.api.send('PATCH', path, JSON.parse(/-p '(.*)'$/.exec(command)![1]));
    expect([200, 403, 422]).toContain(status);
    return status === 200;
  }
  const wishes = [
    'size=1Gi',
    'size=2Gi',
    'size=2048Mi',
    'size=5Gi',
    'size=20Gi',
    ...(plane.attributesClassApiVersion ? ['volumeAttributesClass=none'] : []),
  ];
  await expect.poll(async () => (await ask('orphan', 'size=5Gi'))?.verdict).toBe('rejected');
  await expect.poll(() => ask('unbound', 'size=5Gi')).toBeDefined();
  const answers = new Set();
  for (const name of [...claims.map((claim) => claim.name), 'unbound']) {
    for (const wish of wishes) {
      const { verdict, command } = await ask(name, wish);
      expect(await serverAccepts(name, command), `${name} ${wish}`).toBe(verdict !== 'rejected');
      answers.add(verdict);
    }
  }
  expect(answers.size).toBe(3);

  const forbidden = await ask('fixed', 'size=5Gi');
  await runAsPrinted(forbidden.obstacles[0].remedy[0].command);
  await expect.poll(async () => (await ask('fixed', 'size=5Gi')).verdict).toBe('no-known-obstacle');
  await expect.poll(() => serverAccepts('fixed', forbidden.command)).toBe(true);
  await runAsPrinted(forbidden.command);
  expect((await claims[1].get()).spec.resources.requests.storage).toBe('5Gi');
});
