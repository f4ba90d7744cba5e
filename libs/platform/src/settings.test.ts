import { describe, expect, test } from 'vitest';
import { UserError } from './errors.js';
import { loadSettings } from './settings.js';

test('a flag wins over its variable, and a variable over the default', () => {
  const variables = { VOLTRAIL_HOST: '0.0.0.0', VOLTRAIL_CLUSTER: 'prod' };
  expect(loadSettings({ host: '::1', cluster: undefined }, variables)).toMatchObject({ host: '::1', cluster: 'prod' });
  expect(loadSettings({}, {})).toMatchObject({ host: '127.0.0.1', databaseUrl: '', namespaces: [] });
});

test('variables are read as Compose and Secrets deliver them', () => {
  const settings = loadSettings(
    {},
    {
      DATABASE_URL: 'postgres://db/voltrail\r\n',
      REDIS_URL: 'rediss://:secret@cache:6380/2',
      SLACK_WEBHOOK_URL: '',
      VOLTRAIL_API_TOKEN: 'token\n',
      VOLTRAIL_NAMESPACES: 'a, b,',
      VOLTRAIL_ALLOW_UNAUTHENTICATED: 'False',
      VOLTRAIL_PUBLIC_URL: 'https://voltrail.example.com/',
    },
  );
  expect(settings).toMatchObject({
    databaseUrl: 'postgres://db/voltrail',
    redisUrl: 'rediss://:secret@cache:6380/2',
    slackWebhookUrl: undefined,
    apiToken: 'token',
    namespaces: ['a', 'b'],
    allowUnauthenticated: false,
    publicUrl: 'https://voltrail.example.com',
  });
});

test.each([
  'postgresql://user:p%40ss@[::1]:5433/voltrail?sslmode=disable',
  'postgres://user@/voltrail?host=/var/run/postgresql',
  'postgres://%2Fvar%2Frun%2Fpostgresql/voltrail',
])('DATABASE_URL may be %s', (url) => {
  expect(loadSettings({}, { DATABASE_URL: url }).databaseUrl).toBe(url);
});

describe('an address that would leave a client with its default is refused, and not repeated', () => {
  test.each([
    ['DATABASE_URL', 'postgres:///hunter2'],
    ['DATABASE_URL', 'postgres://user:hunter2@/voltrail'],
    ['DATABASE_URL', 'postgres://user:hunter2#1@db/voltrail'],
    ['DATABASE_URL', 'host=db password=hunter2'],
    ['DATABASE_URL', 'mysql://user:hunter2@db/voltrail'],
    ['REDIS_URL', 'redis://:hunter2@'],
    ['REDIS_URL', 'redis:///hunter2'],
    ['REDIS_URL', 'hunter2:6379'],
    ['SLACK_WEBHOOK_URL', 'hooks.slack.com/services/hunter2'],
  ])('%s=%s', (name, value) => {
    const load = () => loadSettings({}, { [name]: value });
    expect(load).toThrow(UserError);
    expect(load).toThrow(`${name} must be a URL that names its host`);
    expect(load).not.toThrow('hunter2');
  });
});

test('settings that contradict each other are refused', () => {
  expect(() => loadSettings({ namespaces: ['a'] }, { VOLTRAIL_EXCLUDE_NAMESPACES: 'b' })).toThrow('not both');
  expect(() => loadSettings({ cluster: 'prod', contexts: ['a', 'b'] }, {})).toThrow('names one cluster');
});
