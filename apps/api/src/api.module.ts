import { Module } from '@nestjs/common';
import { SessionController } from './access/session.controller.js';
import { AlertsModule } from './alerts/alerts.module.js';
import { AnomaliesController } from './anomalies/anomalies.controller.js';
import { AuditModule } from './audit/audit.module.js';
import { HttpModule } from './http/http.module.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { PageModule } from './page/page.module.js';
import { PreflightModule } from './preflight/preflight.module.js';
import { ReportsModule } from './reports/reports.module.js';

@Module({
  imports: [HttpModule, PreflightModule, ReportsModule, AlertsModule, AuditModule, MetricsModule, PageModule],
  controllers: [SessionController, AnomaliesController],
})
export class ApiModule {}
