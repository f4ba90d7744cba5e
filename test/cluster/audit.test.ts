import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { withConnection } from '#platform/database/connection';
import { createCertificate } from '../support/certificate.js';
import { startControlPlane, type ControlPlane } from '../support/control-plane.js';
import { freePort } from '../support/processes.js';
import { startPostgres, type Server } from '../support/servers.js';
import { createBoundClaim } from '../support/storage.js';
import { ROOT, runVoltrail, startVoltrail, type Running } from '../support/voltrail.js';

// The three programs run under the database roles of deploy/database-roles.sql, with the shipped audit policy.

const DEV = 'dev@example.com';
const [INGEST_TOKEN, READ_TOKEN] = [randomUUID(), randomUUID()];
const apiPort = await freePort();
const certificate = createCertificate();
// The API server sends its token only over TLS.
const tls = createServer(certificate, (socket) => pipeline(socket, connect(apiPort, '127.0.0.1'), socket, () => {}));

let plane: ControlPlane;
let postgres: Server;
let config: string;
const programs: Running[] = [];

const urlOf = (role: string) => postgres.url.replace('postgres@', `voltrail_${role}@`);
const as = (role: string) => ({
  env: { DATABASE_URL: urlOf(role), INGEST_TOKEN, VOLTRAIL_API_TOKEN: READ_TOKEN, VOLTRAIL_LOG_LEVEL: 'debug' },
});
const run = (role: string, statement: string) => withConnection(urlOf(role), (client) => client.query(statement));

async function get(path: string) {
  const response = await fetch(`http://127.0.0.1:${apiPort}${path}`, {
    headers: { authorization: `Bearer ${READ_TOKEN}` },
  });
  return response.json();
}
const ofClaim = (name: string, part: string) => get(`/v1/clusters/test/namespaces/default/claims/${name}/${part}`);

function auditFlags(on: ControlPlane) {
  const server = `https://127.0.0.1:${(tls.address() as AddressInfo).port}/v1/clusters/test/audit`;
  const webhook = on.write('webhook.json', {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name: 'voltrail', cluster: { server, 'certificate-authority': on.write('webhook.crt', certificate.cert) } },
    ],
    users: [{ name: 'apiserver', user: { token: INGEST_TOKEN } }],
    contexts: [{ name: 'audit', context: { cluster: 'voltrail', user: 'apiserver' } }],
    'current-context': 'audit',
  });
  return [
    `--audit-policy-file=${ROOT}deploy/audit-policy.yaml`,
    `--audit-webhook-config-file=${webhook}`,
    '--audit-webhook-batch-max-wait=1s',
    `--audit-log-path=${join(on.directory, 'audit.log')}`,
  ];
}

beforeAll(async () => {
  await once(tls.listen(0, '127.0.0.1'), 'listening');
  postgres = await startPostgres();
  plane = await startControlPlane({ users: [DEV], apiServerFlags: auditFlags });
  const rbac = '/apis/rbac.authorization.k8s.io/v1';
  const rules = [
    { apiGroups: [''], resources: ['persistentvolumeclaims'], verbs: ['patch', 'delete', 'deletecollection'] },
  ];
  await plane.api.create(`${rbac}/clusterroles`, { metadata: { name: 'dev' }, rules });
  const roleRef = { kind: 'ClusterRole', name: 'dev' };
  await plane.api.create(`${rbac}/clusterrolebindings`, {
    metadata: { name: 'dev' },
    roleRef,
    subjects: [{ kind: 'User', name: DEV }],
  });

  await withConnection(postgres.url, (client) =>
    client.query(`${['owner', 'watcher', 'worker', 'api'].map((role) => `CREATE ROLE voltrail_${role} LOGIN;`).join('')}
      ALTER DATABASE voltrail OWNER TO voltrail_owner`),
  );
  expect(await runVoltrail(['migrate'], as('owner'))).toMatchObject({ code: 0 });
  await run('owner', readFileSync(`${ROOT}deploy/database-roles.sql`, 'utf8'));

  config = plane.write('voltrail.yaml', {
    access: { tokens: [{ name: 'apiserver', env: 'INGEST_TOKEN', role: 'ingest', clusters: ['test'] }] },
  });
  programs.push(await startVoltrail(['watcher', '--kubeconfig', plane.kubeconfig, '--grace', '2s'], as('watcher')));
  programs.push(await startVoltrail(['api', '--config', config], { ...as('api'), port: apiPort }));
  programs.push(await startVoltrail(['worker'], as('worker')));
  await vi.waitUntil(async () => (await get('/v1/clusters')).items[0]?.status === 'watching', 90_000);
}, 400_000);

afterAll(async () => {
  await Promise.all(programs.map((program) => program.stop()));
  await plane?.stop();
  await postgres?.close();
  tls.close();
});

it('attributes a resize to the user who asked, and shows the one that was refused', async () => {
  const claim = await createBoundClaim(plane, { name: 'grown', size: '2Gi' });
  const dev = plane.as(plane.tokens[DEV]);
  await expect(claim.requestSize('1Gi', dev)).rejects.toMatchObject({ status: 422 });
  await claim.requestSize('3Gi', dev);
  await claim.requestSize('3Gi');
  await claim.startControllerResize('3Gi');

  const actor = { user: DEV, tool: 'kubectl-patch', source: 'audit', exact: true };
  await expect
    .poll(() => ofClaim('grown', 'timeline'))
    .toMatchObject({
      operations: [{ to: '3Gi', actor, steps: [{ actor }, { actor: { user: 'admin', tool: 'csi-resizer' } }] }],
    });
  const refused = (await ofClaim('grown', 'timeline')).entries.filter(({ type }) => type === 'refused');
  expect(refused).toMatchObject([
    { actor: { user: DEV }, summary: expect.stringMatching(/1Gi.*can not be less than/s) },
  ]);
  expect((await get(`/v1/operations?actor=${DEV}`)).items).toMatchObject([{ claim: 'default/grown' }]);
});

it.each([
  ['deleted', '/deleted'],
  ['swept', '?labelSelector=name%3Dswept'],
])(
  'attributes the deletion of the claim %s to the user, not to the controller that finished it',
  async (name, target) => {
    await createBoundClaim(plane, { name, labels: { name } });
    await plane.api.delete(`/api/v1/namespaces/default/persistentvolumeclaims/${name}?dryRun=All`);
    await plane.as(plane.tokens[DEV]).delete(`/api/v1/namespaces/default/persistentvolumeclaims${target}`);

    const actor = { user: DEV, exact: true };
    await expect
      .poll(async () => (await ofClaim(name, 'history')).items?.slice(-2))
      .toMatchObject([
        { type: 'MODIFIED', actor },
        { type: 'DELETED', actor },
      ]);
  },
);

it("adds nothing twice when the server's audit log is imported too", async () => {
  const imported = await runVoltrail(['import', join(plane.directory, 'audit.log'), '--cluster', 'test'], as('worker'));
  expect(imported).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Found \d\d+ audit events/) });
  await expect.poll(async () => (await run('api', 'SELECT FROM audit_inbox')).rowCount).toBe(0);
  const repeats = await run(
    'api',
    `SELECT FROM event_log WHERE type = 'AUDIT' GROUP BY object ->> 'auditId' HAVING count(*) > 1`,
  );
  expect(repeats.rowCount).toBe(0);
});

it.each([
  ['api', `INSERT INTO event_log SELECT * FROM event_log`],
  ['api', `UPDATE clusters SET head_seq = 0`],
  ['api', `UPDATE leases SET epoch = 0`],
  ['api', `DELETE FROM anomalies`],
  ['api', `DELETE FROM current_anomalies`],
  ['api', `SELECT event_log_prune('test', '{1}')`],
  ['watcher', `SELECT event_log_prune('test', '{1}')`],
  ['worker', `SET voltrail.pruning = on; DELETE FROM event_log`],
  ['worker', `INSERT INTO pruned_ranges SELECT * FROM pruned_ranges`],
  ['worker', `ALTER TABLE event_log DISABLE TRIGGER append_only`],
])('denies the %s role: %s', async (role, statement) => {
  await expect(run(role, statement)).rejects.toThrow(/permission denied|must be owner/);
});

it('has denied the programs nothing that they tried', () => {
  expect(programs.flatMap((program) => program.output().match(/.*permission denied.*/g) ?? [])).toEqual([]);
});

it('prunes on schedule and rebuilds as the worker, and verifies as the API', async () => {
  const deletedClaims = async () => (await get('/v1/claims?deleted=only')).items;
  const deleted = await deletedClaims();
  expect(deleted).toHaveLength(2);
  // A released volume would in time be an open anomaly, which spares its claim.
  for (const { volumeName } of deleted) await plane.api.delete(`/api/v1/persistentvolumes/${volumeName}`);
  await programs.pop()!.stop();
  programs.push(
    await startVoltrail(
      ['worker', '--config', plane.write('short.yaml', { retention: { clusters: { test: '2s' } } })],
      as('worker'),
    ),
  );
  await expect.poll(deletedClaims).toEqual([]);
  await programs.pop()!.stop();

  expect(await runVoltrail(['rebuild'], as('worker'))).toMatchObject({ code: 0 });
  expect(await runVoltrail(['verify'], as('api'))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('pruned on record'),
  });
  expect(await ofClaim('grown', 'timeline')).toMatchObject({
    operations: [{ startInferred: false, actor: { user: DEV } }],
  });
});
