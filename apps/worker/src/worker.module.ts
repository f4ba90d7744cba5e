import { Module } from '@nestjs/common';
import { AlertsModule } from './alerts/alerts.module.js';
import { FoldModule } from './fold/fold.module.js';
import { RetentionModule } from './retention/retention.module.js';

@Module({ imports: [FoldModule, AlertsModule, RetentionModule] })
export class WorkerModule {}
