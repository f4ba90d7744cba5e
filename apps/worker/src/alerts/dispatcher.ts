import type { DataSource } from 'typeorm';
import type { AlertConfig } from '#alerts/config';
import { digestPeriod, queueDigest } from '#alerts/digest';
import { dispatchGroup, dueGroups } from '#alerts/dispatch';
import { reconsiderAlerts } from '#alerts/outbox';
import { pruneDeliveries } from '#alerts/sending';
import { pruneSilences } from '#alerts/silences';
import { HOUR, SECOND } from '#domain/time';
import { summariseClusters } from './cluster-digest.js';
import { lookUp, pruneAcknowledgements, reconcileAlerts } from './read-model.js';
import { noteUnheardClusters } from './unheard.js';

/** A longer pause between rounds means that this worker was frozen, or cut off from the database. */
const LONGEST_PAUSE = 30 * SECOND;

/** One round of everything that leads up to a delivery. Any number of workers may run theirs at once. */
export class Dispatcher {
  private tidiedAt = -Infinity;
  private listeningSince = -Infinity;
  private listenedAt = -Infinity;
  private digestedUntil?: number;

  constructor(
    private readonly dataSource: DataSource,
    private readonly config: AlertConfig,
  ) {}

  async run(now: number): Promise<void> {
    await this.listen(now);
    if (now - this.tidiedAt >= HOUR) await this.tidy(now);
    await this.dispatch(now);
    await this.digest(now);
  }

  /** A cluster is not to blame for the time in which voltrail itself, or its database, was down. */
  private async listen(now: number): Promise<void> {
    if (now - this.listenedAt > LONGEST_PAUSE) this.listeningSince = now;
    await noteUnheardClusters(this.dataSource, this.config, now, this.listeningSince);
    this.listenedAt = now;
  }

  private async tidy(now: number): Promise<void> {
    const { manager } = this.dataSource;
    const keptSince = now - this.config.keepFor;
    // Routes change only with a restart, and a fleet can have an info anomaly for every volume.
    const exceptInfo = this.tidiedAt !== -Infinity;
    await manager.transaction((transaction) => reconsiderAlerts(transaction, now, { exceptInfo }));
    await pruneDeliveries(manager, [...this.config.webhooks.keys()], keptSince);
    await pruneSilences(manager, keptSince);
    await pruneAcknowledgements(manager, keptSince);
    this.tidiedAt = now;
  }

  private async dispatch(now: number): Promise<void> {
    const { dataSource, config } = this;
    const groups = await dueGroups(dataSource.manager, now);
    if (groups.length === 0) return;
    await dataSource.transaction((manager) => reconcileAlerts(manager, now, now + config.groupWait));
    // A group that fails keeps none of the others from being told.
    const failures: unknown[] = [];
    for (const group of groups) {
      await dataSource
        .transaction((manager) => dispatchGroup(manager, group, { config, now, lookUp }))
        .catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  private async digest(now: number): Promise<void> {
    const until = this.config.digest && digestPeriod(this.config.digest, now).until;
    if (until === this.digestedUntil) return;
    await this.dataSource.transaction((manager) => queueDigest(manager, this.config, now, summariseClusters));
    this.digestedUntil = until;
  }
}
