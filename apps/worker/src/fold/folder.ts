import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { DataSource } from 'typeorm';
import type { RuleSettings } from '#domain/anomalies/settings';
import { SECOND } from '#domain/time';
import { contextOf } from '#domain/log/cluster-name';
import { listClusters } from '#event-log/clusters';
import { isDatabaseAway } from '#platform/database/connection';
import { messageOf } from '#platform/errors';
import { Health } from '#platform/health';
import { Settings } from '#platform/settings';
import { activeGenerations } from '#read-model/writes/generations';
import { AnomalyOutbox } from '../alerts/anomaly-outbox.js';
import { advance, headOf, LEASE_RETRY_MS } from './advance.js';
import { describeSettings, hasReached } from './batch.js';
import { ruleSettingsOf } from './rule-settings.js';

const SURVEY_EVERY = SECOND;
// One batch can wait for the database while another computes.
const LANES = 2;

/** Folds the clusters that have work, a batch of each in turn, so that a busy one starves no other. */
@Injectable()
export class Folder implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger(Folder.name);
  private readonly rules: RuleSettings;
  private readonly waiting = new Set<string>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly stopping = new AbortController();
  private surveying?: Promise<void>;

  constructor(
    private readonly dataSource: DataSource,
    private readonly outbox: AnomalyOutbox,
    private readonly health: Health,
    settings: Settings,
  ) {
    this.rules = ruleSettingsOf(settings);
  }

  onApplicationBootstrap(): void {
    this.surveying = this.surveyUntilStopped();
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.surveying, ...this.running.values()]);
  }

  wake(cluster: string): void {
    this.waiting.add(cluster);
    this.fillLanes();
  }

  private fillLanes(): void {
    for (const cluster of this.waiting) {
      if (this.running.size >= LANES || this.stopping.signal.aborted) return;
      if (this.running.has(cluster)) continue;
      this.waiting.delete(cluster);
      const turn = this.foldOnce(cluster).finally(() => {
        this.running.delete(cluster);
        this.fillLanes();
      });
      this.running.set(cluster, turn);
    }
  }

  private async foldOnce(cluster: string): Promise<void> {
    try {
      const batch = await advance(this.dataSource, cluster, {
        rules: this.rules,
        announce: (manager, transitions) => this.outbox.record(manager, transitions),
      });
      // Whoever has the lease may have read the log before the entries that this wake-up is for.
      if (!batch) return void setTimeout(() => this.wake(cluster), LEASE_RETRY_MS).unref();
      this.health.clear(`fold of ${cluster}`);
      if (batch.transitions.length > 0) this.outbox.wake();
      for (const { seq, subject, message } of batch.problems) {
        this.logger.warn(
          `Entry ${seq} of ${cluster} (${subject.kind} ${subject.name}) is kept but not understood: ${message}`,
        );
      }
      if (!batch.done) this.waiting.add(cluster);
    } catch (error) {
      if (!isDatabaseAway(error))
        this.health.report(
          `fold of ${cluster}`,
          `Cannot fold a cluster's log, and will try again: ${messageOf(error)}`,
        );
    }
  }

  /** Finds the work that no job announced: after a lost queue, an import, a failure or a change of settings. */
  private async surveyUntilStopped(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.survey().catch((error: unknown) => this.logger.debug(`Cannot look for work: ${messageOf(error)}`));
      await sleep(SURVEY_EVERY, undefined, { signal }).catch(() => undefined);
    }
  }

  private async survey(): Promise<void> {
    const { manager } = this.dataSource;
    const generations = new Map(
      (await activeGenerations(manager)).map((generation) => [generation.cluster, generation]),
    );
    for (const cluster of await listClusters(manager)) {
      const generation = generations.get(cluster.name);
      const isCurrent = generation?.settings === describeSettings({ rules: this.rules, context: contextOf(cluster) });
      if (!isCurrent || !hasReached(generation, headOf(cluster))) this.wake(cluster.name);
    }
  }
}
