import { Module } from '@nestjs/common';
import { AnomalyOutbox } from './anomaly-outbox.js';

@Module({ providers: [AnomalyOutbox], exports: [AnomalyOutbox] })
export class AlertsModule {}
