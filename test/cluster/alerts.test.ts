import { afterAll, beforeAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { startControlPlane, type ControlPlane } from '../support/control-plane.js';
import { createDataDirectory } from '../support/database.js';
import { removeDirectory } from '../support/processes.js';
import { startSlack, type Slack } from '../support/slack.js';
import { createBoundClaim } from '../support/storage.js';
import { ROOT, runVoltrail, startVoltrail, type Running } from '../support/voltrail.js';

let plane: ControlPlane;
let slack: Slack;
let directory: string;
let up: Running;

const onData = () => ['--data-dir', directory];
const withSlack = () => ({ env: { SLACK_WEBHOOK_URL: slack.url() } });

beforeAll(async () => {
  [plane, slack, directory] = await Promise.all([startControlPlane(), startSlack(), createDataDirectory()]);
  up = await startVoltrail(['up', '--kubeconfig', plane.kubeconfig, '--grace', '2s', ...onData()], withSlack());
});

afterAll(async () => {
  await up.stop();
  await Promise.all([plane.stop(), slack.stop()]);
  removeDirectory(directory);
});

test('a stuck claim is posted once, and so is its end; an import and a rebuild post nothing', async () => {
  const api = apiClient(up.url);
  const about = () => slack.messages().filter((text) => /^.*: resize-status-not-cleared/.test(text));
  const claim = await createBoundClaim(plane, { namespace: 'shop', name: 'orders' });
  await expect.poll(async () => (await api.list('/v1/claims'))[0]?.phase).toBe('Bound');
  await claim.requestSize('2Gi');
  await claim.startControllerResize('2Gi');
  await claim.finishControllerResize('2Gi');
  await claim.finishLeavingStatus('2Gi');

  await expect.poll(about).toHaveLength(1);
  const [anomaly] = await api.list('/v1/anomalies?rule=resize-status-not-cleared');
  const [opening] = about();
  expect(opening).toMatch(/^\*Warning: resize-status-not-cleared\* · shop\/orders in test/);
  expect(opening).toMatch(/\*Last steps\*[^]*waiting-for-node[^]*\*What to do\*/);
  expect(opening).toContain(anomaly.remedy.find(({ command }) => command).command);
  const links = [...opening.matchAll(/<http:\/\/localhost:(\d+)(\/[^|]*)\|/g)].map(([, port, path]) => [port, path]);
  const pages = [
    '/clusters/test/namespaces/shop/claims/orders',
    `/anomalies/${anomaly.id}`,
    `/runbooks/${anomaly.rule}`,
  ];
  expect(links).toEqual(pages.map((path) => [`${up.port}`, path]));

  const trace = `${ROOT}test/fixtures/traces/resize-status-left-blocks-next.jsonl`;
  for (const command of [['import', trace, '--cluster', 'imported'], ['rebuild']]) {
    expect(await runVoltrail([...command, ...onData()], withSlack())).toMatchObject({ code: 0 });
  }
  expect(await api.list('/v1/anomalies?cluster=imported')).not.toEqual([]);

  await claim.finishNodeResize('2Gi');
  await expect.poll(about).toEqual([opening, expect.stringMatching(/^\*Resolved after \S+: .* shop\/orders in test/)]);
  await expect
    .poll(() => api.list(`/v1/deliveries?anomaly=${anomaly.id}`))
    .toMatchObject([
      { kind: 'resolved', state: 'delivered' },
      { kind: 'opened', state: 'delivered' },
    ]);
  expect(await api.list('/v1/deliveries?cluster=imported')).toEqual([]);
  expect(up.output()).not.toContain(slack.secret);
}, 300_000);
