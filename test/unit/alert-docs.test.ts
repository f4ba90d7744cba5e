import { readdirSync, readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { alertsSchema } from '#alerts/config';
import { parseDuration } from '#domain/time';

const page = (name: string) => readFileSync(`docs/${name}.md`, 'utf8');

const url = 'https://hooks.example.com/x';
const env = { PAYMENTS_WEBHOOK_URL: url, PAGER_WEBHOOK_URL: url };
const schema = alertsSchema({ slackWebhookUrl: url, publicUrl: url, env });

test('the examples in alerts.md are valid', () => {
  const examples = [...page('alerts').matchAll(/```yaml\n([^`]*)```/g)].map(
    ([, yaml]) => load(yaml) as { alerts: unknown },
  );
  expect(examples.map(({ alerts }) => schema.safeParse(alerts).error)).toEqual([undefined, undefined]);
});

test('alerts.md has every duration with its default', () => {
  const rows = [...page('alerts').matchAll(/^\| `(\w+)` +\| `(\w+)` +\|/gm)];
  const defaults = Object.entries(schema.parse({})).filter(([, value]) => typeof value === 'number');
  expect(rows.map(([, name, duration]) => [name, parseDuration(duration)])).toEqual(defaults);
});

test('metrics.md lists the metrics that the apps define, and no other', () => {
  const sources = ['api', 'worker', 'watcher'].flatMap((app) =>
    readdirSync(`apps/${app}/src`, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts'))
      .map((file) => readFileSync(`apps/${app}/src/${file}`, 'utf8')),
  );
  const names = (text: string, pattern: RegExp) => new Set([...text.matchAll(pattern)].map(([, name]) => name));
  const defined = names(sources.join(), /'(voltrail_\w+)'/g);
  expect(names(page('metrics'), /^\| `(voltrail_\w+)`/gm)).toEqual(defined);
  expect(names(page('metrics'), /(voltrail_\w+)/g)).toEqual(defined);
});
