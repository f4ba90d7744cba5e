import { setTimeout as sleep } from 'node:timers/promises';
import { claimOf, fleetLines } from './fleet.js';
import { FLEET } from './ingest.js';
import type { Install } from './install.js';
import { fetchOk, getJson, median, percentile, repeated, report, timed, type Size } from './measure.js';

const CONNECTIONS = 32;
const INGEST_PER_SECOND = 500;

export function claimUrl(base: string, copy: number) {
  const { namespace, name } = claimOf(copy);
  return `${base}/v1/clusters/${FLEET}/namespaces/${namespace}/claims/${name}`;
}

/** Spread over the fleet: only every third claim has a history. */
const busyClaim = (turn: number, claims: number) => 3 * ((turn * 7919) % Math.floor(claims / 3));

const request = (url: string) => timed(async () => (await fetchOk(url)).arrayBuffer());

/** A page from deep in a list, found by walking there. */
async function deepPage(url: string) {
  let cursor = '';
  for (let pages = 0, next = ''; next !== null && pages < 90; pages += 1) {
    cursor = next;
    ({ next } = await getJson(`${url}?limit=1000&cursor=${cursor}`));
  }
  return `${url}?limit=100&cursor=${cursor}`;
}

/** The median milliseconds of single requests to an idle server. */
export async function measureReads(install: Install, claims: number) {
  const { url } = await install.start('api');
  const end = new Date(await install.value(`SELECT date_part('epoch', head_at) * 1000 FROM clusters`)).toISOString();
  const routes: Record<string, (turn: number) => string> = {
    timeline: (turn) => `${claimUrl(url, busyClaim(turn, claims))}/timeline`,
    '`?at=`': (turn) => `${claimUrl(url, busyClaim(turn, claims))}?at=${end}`,
  };
  for (const list of ['claims', 'volumes', 'operations', 'events']) {
    const deep = await deepPage(`${url}/v1/${list}`);
    routes[`first page of ${list}`] = () => `${url}/v1/${list}?limit=100`;
    routes[`deep page of ${list}`] = () => deep;
  }
  const times: Record<string, number> = {};
  for (const [name, route] of Object.entries(routes)) {
    const all = await repeated(Math.min(claims / 10, 100), (turn) => request(route(turn)));
    times[name] = median(all.slice(all.length / 3));
  }
  await install.stopAll();
  return times;
}

export async function reportReadsUnderLoad(install: Install, { claims, load, repeats }: Size) {
  const [{ url }] = [await install.start('api'), await install.start('worker')];
  const { items } = await getJson(`${url}/v1/anomalies?limit=1`);
  let isLoading = true;
  const ingesting = (async () => {
    const lines = fleetLines(Infinity, claims, Date.now());
    while (isLoading) {
      const some = Array.from({ length: INGEST_PER_SECOND / 10 }, () => lines.next().value as string);
      await Promise.all([install.append(FLEET, some), sleep(100)]);
    }
  })();
  const p95 = async (route: (turn: number) => string) => {
    const once = async () => {
      const times: number[] = [];
      const deadline = performance.now() + load / 4;
      const connection = async () => {
        while (performance.now() < deadline) times.push(await request(route(times.length)));
      };
      await Promise.all(Array.from({ length: CONNECTIONS }, connection));
      return percentile(times, 0.95);
    };
    return median(await repeated(repeats, once));
  };
  const reference = await p95(() => `${url}/v1/anomalies/${items[0].id}`);
  report(`One indexed query, ${CONNECTIONS} connections during ingest, p95`, reference, 'ms');
  for (const [name, route] of Object.entries({
    Timeline: (turn: number) => `${claimUrl(url, busyClaim(turn, claims))}/timeline`,
    'Page of 100 claims': () => `${url}/v1/claims`,
    'Page of 100 operations': () => `${url}/v1/operations`,
  })) {
    report(`${name}, likewise`, (await p95(route)) / reference, '× that', { atMost: 5 });
  }
  isLoading = false;
  await ingesting;
  await install.folded();
  await install.stopAll();
}
