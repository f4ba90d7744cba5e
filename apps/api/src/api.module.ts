import { Module } from '@nestjs/common';
import { SessionController } from './access/session.controller.js';
import { AlertsModule } from './alerts/alerts.module.js';
import { AnomaliesController } from './anomalies/anomalies.controller.js';
import { AuditModule } from './audit/audit.module.js';
import { ClaimsController } from './claims/claims.controller.js';
import { ClassesController } from './classes/classes.controller.js';
import { ClustersController } from './clusters/clusters.controller.js';
import { EventsController } from './events/events.controller.js';
import { HistoryController } from './history/history.controller.js';
import { HttpModule } from './http/http.module.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { OperationsController } from './operations/operations.controller.js';
import { PageModule } from './page/page.module.js';
import { PreflightModule } from './preflight/preflight.module.js';
import { ReportsModule } from './reports/reports.module.js';
import { RunbooksController } from './runbooks/runbooks.controller.js';
import { SummaryController } from './summary/summary.controller.js';
import { TimelineController } from './timeline/timeline.controller.js';
import { VolumesController } from './volumes/volumes.controller.js';

@Module({
  imports: [HttpModule, PreflightModule, ReportsModule, AlertsModule, AuditModule, MetricsModule, PageModule],
  controllers: [
    SessionController,
    ClustersController,
    SummaryController,
    ClaimsController,
    HistoryController,
    TimelineController,
    VolumesController,
    ClassesController,
    OperationsController,
    AnomaliesController,
    EventsController,
    RunbooksController,
  ],
})
export class ApiModule {}
