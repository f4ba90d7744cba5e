import { setTimeout as sleep } from 'node:timers/promises';
import { InjectQueue } from '@nestjs/bullmq';
import { Inject, Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { DataSource } from 'typeorm';
import type { AlertConfig } from '#alerts/config';
import { findSendable } from '#alerts/sending';
import { SECOND } from '#domain/time';
import { isDatabaseAway } from '#platform/database/connection';
import { messageOf } from '#platform/errors';
import { ALERT_CONFIG } from './alert-config.js';
import { Dispatcher } from './dispatcher.js';

export const DELIVERY_QUEUE = 'deliveries';

export interface DeliveryJob {
  id: string;
  webhook: string;
}

/** A job that its dead worker still holds is replaced after this long. Only one of two can make the attempt. */
const JOB_LIFE = 10 * SECOND;

/** Every second, turns due alerts into deliveries and due deliveries into jobs. So a lost job is only made again. */
@Injectable()
export class AlertLoop implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger('Alerts');
  private readonly dispatcher: Dispatcher;
  private pause = new AbortController();
  private running?: Promise<void>;
  private stopped = false;
  private adding = false;
  private lastFailure?: string;

  constructor(
    @Inject(ALERT_CONFIG) private readonly config: AlertConfig,
    @InjectQueue(DELIVERY_QUEUE) private readonly queue: Queue<DeliveryJob>,
    private readonly dataSource: DataSource,
  ) {
    this.dispatcher = new Dispatcher(dataSource, config);
  }

  onApplicationBootstrap(): void {
    const names = [...this.config.webhooks.keys()];
    if (names.length > 0) this.logger.log(`Alerts go to ${names.join(', ')}, with links to ${this.config.links.home}`);
    this.running = this.run();
  }

  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    this.wake();
    await this.running;
  }

  wake(): void {
    this.pause.abort();
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      this.pause = new AbortController();
      await this.dispatcher.run(Date.now()).catch((error: unknown) => this.report(error));
      await this.addJobs().catch((error: unknown) => this.report(error));
      await sleep(SECOND, undefined, { signal: this.pause.signal }).catch(() => undefined);
    }
  }

  private async addJobs(): Promise<void> {
    if (this.adding || this.config.webhooks.size === 0) return;
    const sendable = await findSendable(this.dataSource.manager, [...this.config.webhooks.values()]);
    if (sendable.length === 0) return;
    const period = Math.floor(Date.now() / JOB_LIFE);
    this.adding = true;
    // Not awaited: while Redis is away this waits, and the worker must still be able to stop.
    void this.queue
      .addBulk(
        sendable.map(({ id, webhook, tries }) => ({
          name: 'deliver',
          data: { id, webhook },
          opts: { jobId: `delivery-${id}-${tries}-${period}` },
        })),
      )
      .catch((error: unknown) => this.logger.debug(`Cannot queue deliveries: ${messageOf(error)}`))
      .finally(() => (this.adding = false));
  }

  /** Once, not every second. An outage of the database is named by the health check. */
  report(error: unknown): void {
    const failure = messageOf(error);
    if (failure !== this.lastFailure && !isDatabaseAway(error)) this.logger.error(`Alerts are held up: ${failure}`);
    this.lastFailure = failure;
  }
}
