import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { SECTIONS } from '#platform/config-file';
import { CHART, renderChart, run } from '../support/deploy.js';
import { ROOT } from '../support/voltrail.js';

type Manifest = Awaited<ReturnType<typeof renderChart>>;

const ofKind = (manifests: Manifest, kind: string) => manifests.filter((manifest: Manifest) => manifest.kind === kind);

test('helm lint passes', async () => {
  expect(await run('helm', ['lint', '--strict', CHART])).toContain('0 chart(s) failed');
});

test("the chart has the package's version and the configuration file's sections", () => {
  const { version } = JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8'));
  expect(load(readFileSync(`${CHART}/Chart.yaml`, 'utf8'))).toMatchObject({ version, appVersion: version });
  const schema = JSON.parse(readFileSync(`${CHART}/values.schema.json`, 'utf8'));
  expect(schema.properties.config.propertyNames.enum).toEqual(SECTIONS);
});

describe('refuses', () => {
  test.each([
    [{ api: { replica: 3 } }, 'replica'],
    [{ config: { alert: {} } }, 'alert'],
    [{ watch: { namespaces: ['a'], excludeNamespaces: ['b'] } }, 'not both'],
    [{ watcherOnly: true }, 'set cluster'],
    [{ ingress: { enabled: true } }, 'set ingress.host'],
    [{ rbac: { clusterScoped: false } }, 'set watch.namespaces'],
    [{ auth: { existingSecret: '' } }, 'needs authentication'],
  ])('%j', async (values, message) => {
    await expect(renderChart(values)).rejects.toThrow(message);
  });
});

test('each role gets only the secrets that it uses, and may have its own database login', async () => {
  const manifests = await renderChart({
    slack: { existingSecret: 'slack' },
    api: { database: { existingSecret: 'reader' } },
  });
  const secrets = [...ofKind(manifests, 'Deployment'), ...ofKind(manifests, 'Job')].map(({ spec }) => {
    const [{ name, env }] = spec.template.spec.containers;
    const references = env.flatMap(({ valueFrom }: Manifest) => valueFrom?.secretKeyRef ?? []);
    return [name, references.map((reference: Manifest) => `${reference.name}/${reference.key}`)];
  });
  expect(Object.fromEntries(secrets)).toEqual({
    migrate: ['voltrail/DATABASE_URL'],
    watcher: ['voltrail/DATABASE_URL'],
    worker: ['voltrail/DATABASE_URL', 'slack/SLACK_WEBHOOK_URL'],
    api: ['reader/DATABASE_URL', 'voltrail/VOLTRAIL_API_TOKEN'],
  });
});

test('a watcher-only install has no other role and does not migrate', async () => {
  const manifests = await renderChart({ watcherOnly: true, cluster: 'eu' });
  expect(ofKind(manifests, 'Deployment')).toMatchObject([{ metadata: { name: 'voltrail-watcher' } }]);
  expect(ofKind(manifests, 'Job')).toEqual([]);
});

test('a network policy admits nobody who is not named', async () => {
  const from = [{ podSelector: { matchLabels: { app: 'proxy' } } }];
  const policies = ofKind(await renderChart({ networkPolicy: { enabled: true, apiFrom: from } }), 'NetworkPolicy');
  expect(
    Object.fromEntries(policies.map(({ metadata, spec }: Manifest) => [metadata.name, spec.ingress ?? 'nobody'])),
  ).toEqual({
    'voltrail-watcher': 'nobody',
    'voltrail-worker': 'nobody',
    'voltrail-api': [{ ports: [{ port: 'http' }], from }],
  });
});
