import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { Settings } from '#platform/settings';
import { ALERT_CONFIG, readAlertConfig } from './alert-config.js';
import { AlertLoop, DELIVERY_QUEUE } from './alert-loop.js';
import { AnomalyOutbox } from './anomaly-outbox.js';
import { DeliveryProcessor } from './delivery.processor.js';

@Module({
  imports: [BullModule.registerQueue({ name: DELIVERY_QUEUE })],
  providers: [
    { provide: ALERT_CONFIG, useFactory: readAlertConfig, inject: [Settings] },
    AlertLoop,
    AnomalyOutbox,
    DeliveryProcessor,
  ],
  exports: [AnomalyOutbox],
})
export class AlertsModule {}
