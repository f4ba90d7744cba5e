import { execFile, type ExecFileOptions } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { dump, loadAll } from 'js-yaml';
import { expect } from 'vitest';
import { getJson, ROOT } from './voltrail.js';

export const CHART = `${ROOT}deploy/helm/voltrail`;

/** Without what `npm run` hands down, which would point a nested npm at this checkout and its programs. */
const environment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cache|userconfig)$)|NODE_ENV|VITEST)/.test(name),
    ),
  ),
  PATH: process.env
    .PATH!.split(':')
    .filter((directory) => !directory.includes('node_modules/.bin'))
    .join(':'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

/** Runs a program to its end and gives its standard output. It throws, with all the output, if the program fails. */
export async function run(
  program: string,
  args: string[],
  { input, env, ...options }: ExecFileOptions & { input?: string } = {},
) {
  const running = promisify(execFile)(program, args, {
    ...options,
    env: { ...environment, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  running.child.stdin?.on('error', () => {}).end(input);
  const { stdout } = await running.catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** What a fresh clone would hold, uncommitted changes included. */
export async function copySources(destination: string) {
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  for (const file of listed.split('\0').filter((name) => name && existsSync(ROOT + name))) {
    cpSync(ROOT + file, join(destination, file));
  }
}

export async function renderChart(values: object, release = 'voltrail') {
  const args = ['template', release, CHART, '--namespace', 'voltrail', '--values', '-'];
  const manifests = await run('helm', args, { input: dump(values) });
  return JSON.parse(JSON.stringify(loadAll(manifests).filter(Boolean)));
}

/** The page with its script, and the API description with its page. */
export async function expectBundledFiles(url: string) {
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)![1], url));
  expect(script.headers.get('content-type')).toContain('javascript');
  expect((await getJson(`${url}/openapi.json`)).paths).toHaveProperty(['/v1/operations']);
  expect((await fetch(`${url}/docs`)).status).toBe(200);
}
