import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane, type ControlPlane } from '../test/support/control-plane.js';
import { createBoundClaim, type TestClaim } from '../test/support/storage.js';
import { startBaseline } from './baseline.js';
import { createInstall } from './install.js';
import { getJson, median, percentile, repeated, report, until, type Size } from './measure.js';

const WRITERS = 16;
const POLL = 50;

/** Each write puts a higher number into a label of its claim. A sight holds the numbers that were visible at a time. */
type Written = { claim: string; number: number; version: string; at: number };
type Sight = { numbers: Record<string, number>; at: number };
let counter = 0;

async function write(plane: ControlPlane, claim: TestClaim): Promise<Written> {
  const [at, number] = [performance.now(), (counter += 1)];
  const { metadata } = await plane.api.patch(claim.path, { metadata: { labels: { write: String(number) } } });
  return { claim: claim.name, number, version: metadata.resourceVersion, at };
}

/** Each writer patches a claim of its own, paced to `rate` in all, or as fast as it can. */
async function writeFor(plane: ControlPlane, claims: TestClaim[], duration: number, rate = Infinity) {
  const start = performance.now();
  const writer = async (claim: TestClaim, index: number) => {
    const written: Written[] = [];
    while (performance.now() < start + duration) {
      const wait = start + (1000 * (written.length * claims.length + index)) / rate - performance.now();
      if (wait > 0) await sleep(wait);
      written.push(await write(plane, claim));
    }
    return written;
  };
  return (await Promise.all(claims.map(writer))).flat();
}

const shows = (sight: Sight | undefined, { claim, number }: Written) => sight?.numbers[claim] >= number;

/** From the sending of each write until it was first seen. */
const delays = (writes: Written[], seen: Sight[]) =>
  writes.map((written) => seen.find((sight) => shows(sight, written))!.at - written.at);

/** Writes on a real API server, until the baseline has stored them and until voltrail's read model shows them over REST. */
export async function reportLive(serverUrl: string, { load, repeats }: Size) {
  const plane = await startControlPlane();
  const install = await createInstall(serverUrl);
  try {
    const claims = await Promise.all(
      Array.from({ length: WRITERS }, (_, index) => createBoundClaim(plane, { name: `data${index}` })),
    );
    await writeFor(plane, claims, load / 5);
    const top = (1000 * (await writeFor(plane, claims, load)).length) / load;
    report("The API server's top write rate", top, 'writes/s');
    const seen: Sight[] = [];
    const see = (objects) => {
      const numbers = Object.fromEntries(objects.map(({ name, labels }) => [name, Number(labels.write)]));
      seen.push({ numbers: { ...seen.at(-1)?.numbers, ...numbers }, at: performance.now() });
    };
    const observe = async (rate?: number) => {
      seen.length = 0;
      const writes = await writeFor(plane, claims, load, rate);
      await until('every write is seen', () => writes.every((written) => shows(seen.at(-1), written)));
      return writes.sort((a, b) => a.at - b.at);
    };
    const p99 = async (who: string) => {
      let count = 0;
      const times = await repeated(repeats, async () => {
        const writes = await observe(top / 2);
        count += writes.length;
        return percentile(delays(writes, seen), 0.99);
      });
      report(`Writers paced to half that rate achieved, beside ${who}`, (1000 * count) / load / repeats, 'writes/s');
      return median(times);
    };

    const stop = await startBaseline(plane.kubeconfig, install.url, ({ metadata }) => see([metadata]));
    const baseline = await p99('the baseline');
    await stop();
    report('Baseline: write until stored, at half that rate, p99', baseline, 'ms');

    const { url } = await install.start('api');
    await install.start('worker');
    await install.start('watcher', '--kubeconfig', plane.kubeconfig);
    const claimUrl = `${url}/v1/clusters/test/namespaces/default/claims/data0`;
    await until('the claims are recorded', async () => (await fetch(claimUrl)).ok);
    let isPolling = true;
    const polling = (async () => {
      while (isPolling) {
        await Promise.all([getJson(`${url}/v1/claims`).then(({ items }) => see(items)), sleep(POLL)]);
      }
    })();
    await observe(top / 2);
    const visible = await p99('voltrail');
    report('Write until visible over REST, likewise', visible, 'ms');
    report('Write until visible, p99', visible / baseline, '× baseline', { atMost: 10 });

    const writes = await observe();
    const lag = delays(writes, seen);
    isPolling = false;
    await polling;
    report('With the writers unthrottled', (1000 * writes.length) / load, 'writes/s');
    report('Median lag in the first third of that run', median(lag.slice(0, lag.length / 3)), 'ms');
    report('Median lag in its last third', median(lag.slice((2 * lag.length) / 3)), 'ms');
    const stored = await install.value('SELECT count(*) FROM event_log WHERE resource_version = ANY ($1)', [
      writes.map(({ version }) => version),
    ]);
    report('Writes of that run that the log lacks or repeats', Math.abs(writes.length - stored), '', { atMost: 0 });
  } finally {
    await install.close();
    await plane.stop();
  }
}
