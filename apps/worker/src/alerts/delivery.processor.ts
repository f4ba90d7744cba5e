import { Processor, WorkerHost } from '@nestjs/bullmq';
import { Inject, Logger } from '@nestjs/common';
import type { Job } from 'bullmq';
import { Counter, Registry } from 'prom-client';
import { DataSource } from 'typeorm';
import type { AlertConfig } from '#alerts/config';
import { attemptDelivery, PACE } from '#alerts/sending';
import { ALERT_CONFIG } from './alert-config.js';
import { AlertLoop, DELIVERY_QUEUE, type DeliveryJob } from './alert-loop.js';

/** A job makes one attempt. Whether and when another follows is in the database, not in the queue. */
@Processor(DELIVERY_QUEUE, { concurrency: 16 })
export class DeliveryProcessor extends WorkerHost {
  private readonly logger = new Logger('Alerts');
  private readonly attempts: Counter<'webhook' | 'outcome'>;

  constructor(
    @Inject(ALERT_CONFIG) private readonly config: AlertConfig,
    private readonly dataSource: DataSource,
    private readonly loop: AlertLoop,
    registry: Registry,
  ) {
    super();
    this.attempts = new Counter({
      name: 'voltrail_delivery_attempts_total',
      help: 'Posts to webhooks that this worker made',
      labelNames: ['webhook', 'outcome'],
      registers: [registry],
    });
  }

  async process({ data: { id, webhook: name } }: Job<DeliveryJob>): Promise<void> {
    const webhook = this.config.webhooks.get(name);
    // While a new configuration rolls out, another worker may know more webhooks. It will queue the job again.
    if (!webhook) return;
    const result = await attemptDelivery(this.dataSource.manager, id, webhook, this.config.timeout).catch(
      (error: unknown) => this.loop.report(error),
    );
    if (!result) return;
    this.attempts.inc({ webhook: name, outcome: result.outcome });
    if (result.error)
      this.logger.warn(`Delivery ${id} to the webhook ${name}: ${result.error}. See /v1/deliveries/${id}`);
    setTimeout(() => this.loop.wake(), PACE).unref();
  }
}
