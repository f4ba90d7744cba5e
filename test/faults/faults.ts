import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { withConnection } from '#platform/database/connection';
import type { LiveInstall } from '../support/live-install.js';
import { hasEnded } from '../support/processes.js';
import type { Fleet } from './fleet.js';
import { persistently, type Period, type Writer } from './writer.js';

type Member = Fleet['watchers'][number];

const ON_MEMBER: Record<string, (member: Member, duration: number) => Promise<unknown>> = {
  async kill(member) {
    if (hasEnded(member.process.child)) throw new Error(`${member.name} had crashed:\n${member.process.output()}`);
    await member.process.stop('SIGKILL');
    await member.restart();
  },
  async freeze({ process }, duration) {
    process.child.kill('SIGSTOP');
    await sleep(duration);
    process.child.kill('SIGCONT');
  },
  'cut database': async ({ database }) => database.cut(),
  'stall database': ({ database }, duration) => stall(database, duration),
  'cut cluster': async ({ cluster }) => cluster.cut(),
  'stall cluster': ({ cluster }, duration) => stall(cluster, duration),
};

async function stall(proxy: Member['database'], duration: number) {
  proxy.stall();
  await sleep(duration);
  proxy.resume();
}

const FAULTS = [
  ...Object.keys(ON_MEMBER).map((action) => ({ on: 'watcher', action })),
  ...['kill', 'freeze', 'cut database', 'stall database'].map((action) => ({ on: 'worker', action })),
  { on: 'postgres', action: 'restart' },
  { on: 'api server', action: 'restart' },
  { on: 'queue', action: 'empty' },
];

/** Rounds of every fault in a random order. Freezes and stalls last from less than a lease to more. */
export function planFaults(count: number, seed: number) {
  const numRuns = Math.ceil(count / FAULTS.length);
  const rounds = fc.sample(fc.shuffledSubarray(FAULTS, { minLength: FAULTS.length }), {
    seed,
    numRuns,
    unbiased: true,
  });
  const details = fc.record({
    duration: fc.integer({ min: 500, max: 12_000 }),
    pause: fc.nat(3000),
    worker: fc.nat(1),
  });
  const kinds = rounds.flat();
  return fc.sample(details, { seed, numRuns: count, unbiased: true }).map((detail, n) => ({ ...kinds[n], ...detail }));
}

type Fault = ReturnType<typeof planFaults>[number];

/** Lets faults overlap, but only one at a time on each process or server. */
export class Injector {
  readonly apiServerOutages: Period[] = [];
  private readonly busy = new Map<unknown, Promise<unknown>>();

  constructor(
    private readonly install: LiveInstall,
    private readonly fleet: Fleet,
    private readonly writer: Writer,
  ) {}

  /** Resolves when the next fault may begin. */
  async begin(fault: Fault) {
    const { fleet } = this;
    const member = fault.on === 'watcher' ? await fleet.leader() : fault.on === 'worker' && fleet.workers[fault.worker];
    const victim = member || fault.on;
    await this.busy.get(victim);
    this.busy.set(victim, member ? ON_MEMBER[fault.action](member, fault.duration) : this.onServer(fault));
    await sleep(fault.pause);
  }

  healed() {
    return Promise.all(this.busy.values());
  }

  private async onServer({ on, duration }: Fault) {
    const { plane, postgres } = this.install;
    if (on === 'queue') {
      return persistently(() => withConnection(postgres.url, (client) => client.query('DELETE FROM bullmq.job')));
    }
    if (on === 'postgres') {
      await postgres.stop();
      await sleep(duration / 4);
      return postgres.start();
    }
    return this.writer.betweenResizes(async () => {
      const from = Date.now();
      await plane.restartApiServer();
      this.apiServerOutages.push({ from, to: Date.now() });
    });
  }
}
