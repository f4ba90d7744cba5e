import { SECOND } from '#domain/time';
import { ensureCluster } from '#event-log/clusters';
import { acquireLease, leaseHolder, LeaseLost, releaseLease, revokeLease, type Lease } from '#event-log/leases';
import { lightestStandby, withdrawOffer } from '#event-log/standbys';
import { KubeError } from '#kube/client/kube-error';
import { isDatabaseAway } from '#platform/database/connection';
import { messageOf } from '#platform/errors';
import type { Health } from '#platform/health';
import { ClusterChanged, Session } from '../recording/session.js';
import type { Target } from '../target.js';
import { sleep } from '../tasks.js';
import { Holders } from './holders.js';
import type { Load } from './load.js';
import { Standby } from './standby.js';

const POLL = SECOND;
/** After failing for this long, a leader yields to a standby that does reach the cluster. */
const FAILURE_PATIENCE = 30 * SECOND;

/** Records a cluster whenever no other process does. */
export class ClusterKeeper {
  private readonly standby: Standby;
  private readonly holders = new Holders();
  private said?: string;

  constructor(
    private readonly target: Target,
    private readonly load: Load,
    private readonly health: Health,
  ) {
    this.standby = new Standby(target);
  }

  /** Returns only when the signal is aborted, and never throws. */
  async run(signal: AbortSignal): Promise<void> {
    this.target.metrics.leading(this.target.cluster, false);
    while (!signal.aborted) {
      let pause = POLL;
      try {
        await this.attempt(signal);
      } catch (error) {
        if (signal.aborted) return;
        this.explain(error);
        // A standby that cannot reach the cluster is in no hurry, and each try may run a credential plugin.
        if (error instanceof KubeError) pause = this.target.options.retryLimit;
      }
      await sleep(pause, signal).catch(() => {});
    }
  }

  private async attempt(signal: AbortSignal): Promise<void> {
    const { cluster, connection, manager } = this.target;
    const row = await ensureCluster(manager, cluster, 'watch');
    if (this.standby.hasRival(row)) {
      const cause = `Another live cluster is recorded as ${cluster}, so context ${connection.context} is not.`;
      const fix = 'Name it otherwise with --cluster. If it replaces the other, stop that watcher and restart this one.';
      return this.health.report(`cluster ${cluster}`, `${cause} ${fix}`);
    }
    this.health.clear(`cluster ${cluster}`);
    if (row.retiredAt !== null) {
      return this.say('warn', `The cluster is retired. To record it again, run: voltrail retire ${cluster} --undo`);
    }

    const holder = await leaseHolder(manager, cluster, 'watch');
    if (holder !== null && !this.holders.hasStopped(holder)) {
      await this.standby.poll(row, this.load.clusters, signal);
      return this.say('log', `Standing by: process ${holder} records this cluster.`);
    }
    if (holder !== null) await revokeLease(manager, cluster, 'watch', holder);
    if (((await lightestStandby(manager, cluster)) ?? Infinity) < this.load.clusters) return;
    const lease = await acquireLease(manager, cluster, 'watch');
    if (!lease) return;
    await this.lead(lease, signal);
    // The standby polls as often as we do, and must get there first.
    await sleep(POLL, signal);
  }

  private async lead(lease: Lease, signal: AbortSignal): Promise<void> {
    const { cluster, manager, metrics } = this.target;
    this.said = undefined;
    this.load.clusters++;
    metrics.leading(cluster, true);
    try {
      await withdrawOffer(manager, cluster);
      await new Session(this.target, lease, (failingFor) => this.shouldHandOver(failingFor)).run(signal);
    } finally {
      this.load.clusters--;
      metrics.leading(cluster, false);
      // Without a database the lease runs out by itself.
      await releaseLease(manager, lease).catch(() => {});
    }
  }

  private async shouldHandOver(failingFor: number): Promise<boolean> {
    const standbyClusters = await lightestStandby(this.target.manager, this.target.cluster);
    if (standbyClusters === null) return false;
    return failingFor > FAILURE_PATIENCE || this.load.shed(standbyClusters);
  }

  private explain(error: unknown): void {
    if (error instanceof ClusterChanged) return;
    if (error instanceof LeaseLost) return this.say('warn', `${error.message}.`);
    const { cluster, metrics } = this.target;
    metrics.failed(cluster, error instanceof KubeError ? error.failure : 'database');
    if (error instanceof KubeError) return this.say('error', error.message);
    if (isDatabaseAway(error)) return this.say('warn', 'Recording pauses until the database is back.');
    this.say('error', `Recording failed, and is tried again: ${messageOf(error)}`);
  }

  private say(level: 'log' | 'warn' | 'error', message: string): void {
    if (message !== this.said) this.target.logger[level](message);
    this.said = message;
  }
}
