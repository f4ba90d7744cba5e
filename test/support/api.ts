import { Logger } from '@nestjs/common';
import { expect } from 'vitest';
import { startApi } from '#api/start';
import { ConfigFile } from '#platform/config-file';
import type { Settings } from '#platform/settings';
import type { TestDatabase } from './database.js';

export function apiClient(url: string, token?: string) {
  const send = async (
    path: string,
    { body, headers, ...init }: { method?: string; body?: unknown; headers?: Record<string, string> } = {},
  ) => {
    const response = await fetch(url + path, {
      ...init,
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    const text = await response.text();
    const isJson = text !== '' && /json/.test(response.headers.get('content-type') ?? '');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };
  const get = async (path: string) => {
    const { status, text, body } = await send(path);
    expect(status, `${path}: ${text.slice(0, 500)}`).toBe(200);
    return body;
  };
  /** The items of all pages. */
  const list = async (path: string) => {
    const items = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await get(`${path}${path.includes('?') ? '&' : '?'}cursor=${cursor}`);
      items.push(...page.items);
      cursor = page.next;
    }
    return items;
  };
  return { send, get, list };
}

/** The API in this process. `config` holds the sections of `voltrail.yaml`. */
export async function startTestApi(
  database: Pick<TestDatabase, 'settings'>,
  { config, ...overrides }: Partial<Omit<Settings, 'config'>> & { config?: object } = {},
) {
  Logger.overrideLogger(['error']);
  const app = await startApi(database.settings({ ...overrides, config: new ConfigFile(config) }));
  const url = await app.getUrl();
  return { url, ...apiClient(url), as: (token: string) => apiClient(url, token), close: () => app.close() };
}

export const claimPath = (cluster: string, namespace: string, name: string) =>
  `/v1/clusters/${cluster}/namespaces/${namespace}/claims/${name}`;
