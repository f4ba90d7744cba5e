import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../test/support/control-plane.js';
import { createBoundClaim } from '../test/support/storage.js';
import { createInstall } from './install.js';
import { fetchOk, median, memoryOf, report } from './measure.js';

const CLAIMS_PER_SECOND = 2;
const SAMPLES = 60;

/** Claims are created, resized and deleted on a real API server, with a retention of a tenth of the run. */
export async function reportSoak(serverUrl: string, duration: number) {
  const plane = await startControlPlane();
  const install = await createInstall(serverUrl, { retention: { default: `${duration / 10}ms` } });
  try {
    const roles = {
      watcher: await install.start('watcher', '--kubeconfig', plane.kubeconfig),
      worker: await install.start('worker'),
      API: await install.start('api'),
    };
    const end = Date.now() + duration;
    let claims = 0;
    const churn = async () => {
      while (Date.now() < end) {
        const pace = sleep(2000);
        const claim = await createBoundClaim(plane, { name: `data${(claims += 1)}` });
        await claim.resize('2Gi');
        await (await fetchOk(`${roles.API.url}/v1/claims`)).arrayBuffer();
        await claim.delete();
        await plane.api.delete(claim.volumePath);
        await pace;
      }
    };
    const samples: Record<string, number>[] = [];
    const sample = async () => {
      while (Date.now() < end) {
        await sleep(duration / SAMPLES);
        const memory = Object.entries(roles).map(([role, running]) => [
          `memory of the ${role}`,
          memoryOf(running, 'VmRSS'),
        ]);
        samples.push({
          ...Object.fromEntries(memory),
          database: (await install.value('SELECT pg_database_size(current_database())')) / 2 ** 20,
        });
      }
    };
    await Promise.all([sample(), ...Array.from({ length: 2 * CLAIMS_PER_SECOND }, churn)]);
    report(`Soak of ${duration / 1000} s`, claims, 'claims');
    report('Soak: entries written', await install.value('SELECT head_seq FROM clusters'), '');
    report('Soak: entries left', await install.value('SELECT count(*) FROM event_log'), '');
    for (const what of Object.keys(samples[0])) {
      const quarter = (index: number) =>
        median(
          samples.slice((samples.length * index) / 4, (samples.length * (index + 1)) / 4).map((taken) => taken[what]),
        );
      report(`Soak: ${what} in the last quarter`, quarter(3), 'MB');
      report(`Soak: ${what}, growth`, quarter(3) / quarter(2), '× the quarter before', { atMost: 1.1 });
    }
  } finally {
    await install.close();
    await plane.stop();
  }
}
