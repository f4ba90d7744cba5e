import { expect, onTestFinished, test } from 'vitest';
import { apiClient, claimPath } from '../support/api.js';
import { startControlPlane } from '../support/control-plane.js';
import { startPostgres } from '../support/servers.js';
import { createBoundClaim } from '../support/storage.js';
import { startVoltrail } from '../support/voltrail.js';

test('the token of a service account that is limited to one namespace sees nothing of another', async () => {
  const plane = await startControlPlane();
  onTestFinished(() => plane.stop());
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  for (const namespace of ['shop', 'payroll']) await (await createBoundClaim(plane, { namespace })).resize('2Gi');

  const tokenOf = async (namespace: string, name: string, audiences?: string[]) => {
    const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
    await plane.api.create(accounts, { metadata: { name } });
    return (await plane.api.create(`${accounts}/${name}/token`, { spec: { audiences } })).status.token;
  };
  // As in a pod: voltrail's own service account reads the issuer's keys, which every service account may do.
  const ownToken = await tokenOf('default', 'voltrail');
  const issuer = {
    url: plane.url,
    audience: 'voltrail',
    caFile: plane.caFile,
    tokenFile: plane.write('own-token', ownToken),
    grants: [{ group: 'system:serviceaccounts:shop', role: 'read', namespaces: ['shop'] }],
  };
  const config = plane.write('voltrail.yaml', JSON.stringify({ access: { issuers: [issuer] } }));
  const voltrail = await startVoltrail(['up', '--kubeconfig', plane.kubeconfig, '--config', config], {
    env: { DATABASE_URL: postgres.url, VOLTRAIL_API_TOKEN: 'admin' },
  });
  onTestFinished(() => voltrail.stop().then(() => {}));

  const admin = apiClient(voltrail.url, 'admin');
  await expect.poll(() => admin.list('/v1/claims?driver=disk.csi.example.com')).toHaveLength(2);
  const shop = apiClient(voltrail.url, await tokenOf('shop', 'deployer', ['voltrail']));
  expect(await shop.get('/v1/session')).toMatchObject({ name: 'system:serviceaccount:shop:deployer', roles: ['read'] });
  expect((await shop.get('/v1/summary')).claims).toBe(1);
  for (const path of ['/v1/claims', '/v1/volumes', '/v1/events', '/v1/reports/inventory.csv']) {
    expect((await admin.send(path)).text).toContain('payroll');
    const { text } = await shop.send(path);
    expect(text).toContain('shop');
    expect(text).not.toContain('payroll');
  }
  await shop.get(`${claimPath('test', 'shop', 'data')}/timeline`);
  expect((await shop.send(`${claimPath('test', 'payroll', 'data')}/timeline`)).status).toBe(404);

  const statusFor = async (token: string) => (await apiClient(voltrail.url, token).send('/v1/claims')).status;
  expect(await statusFor(await tokenOf('payroll', 'deployer', ['voltrail']))).toBe(403);
  expect(await statusFor(await tokenOf('shop', 'for-the-api-server'))).toBe(401);
}, 300_000);
