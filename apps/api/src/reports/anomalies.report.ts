import sql from 'sql-template-tag';
import type { Anomaly } from '#domain/anomalies/anomaly';
import { matchingAnomalies, withinScope, type AnomalyFilter } from '#read-model/queries/anomalies';
import { mapBatches } from '#read-model/reports/snapshot';
import { secondsBetween, type Columns, type Report } from './report.js';

interface Held {
  body: Anomaly;
  storageClass: string | null;
  acknowledgedBy: string | null;
}

type Row = Anomaly & Omit<Held, 'body'>;

const COLUMNS: Columns<Row> = {
  id: (row) => row.id,
  cluster: (row) => row.cluster,
  rule: (row) => row.rule,
  severity: (row) => row.severity,
  state: (row) => row.state,
  kind: (row) => row.subject.kind,
  namespace: (row) => row.subject.namespace,
  name: (row) => row.subject.name,
  uid: (row) => row.subject.uid,
  claims: (row) => row.claims.join(' '),
  storage_class: (row) => row.storageClass,
  driver: (row) => row.driver,
  since: (row) => row.since,
  opened_at: (row) => row.openedAt,
  resolved_at: (row) => row.resolvedAt,
  duration_seconds: (row) => secondsBetween(row.since ?? row.openedAt, row.resolvedAt),
  summary: (row) => row.summary,
  driver_message: (row) => row.driverMessage,
  acknowledged_by: (row) => row.acknowledgedBy,
};

export const anomaliesReport = (filter: AnomalyFilter): Report<Row> => ({
  name: 'anomalies',
  columns: COLUMNS,
  filter,
  async read(snapshot) {
    const batches = await snapshot.hold<Held>(sql`
      SELECT a.body, a.storage_class AS "storageClass", k.author AS "acknowledgedBy"
      FROM current_anomalies a LEFT JOIN acknowledgements k ON k.anomaly_id = a.id
      WHERE ${matchingAnomalies(filter)} ORDER BY a.opened_at, a.id`);
    return mapBatches(batches, (batch) =>
      batch.map(({ body, ...more }) => ({ ...withinScope(body, filter.scope), ...more })),
    );
  },
});
