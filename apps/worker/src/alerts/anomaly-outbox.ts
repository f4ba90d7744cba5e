import { alertOf } from '#alerts/alert';
import { recordAlerts } from '#alerts/outbox';
import type { Transition } from '#domain/fold/facts';
import { SECOND } from '#domain/time';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';

/** Where the fold hands over the anomalies of watched clusters. */
@Injectable()
export class AnomalyOutbox {
  /** Call it in the transaction that writes the anomalies. */
  async record(manager: EntityManager, transitions: Transition[]): Promise<void> {
    await recordAlerts(manager, transitions.map(alertOf), Date.now(), 10 * SECOND);
  }

  /** Call it after the commit. It only saves time: the outbox is read regularly in any case. */
  wake(): void {}
}
