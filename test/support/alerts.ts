import type { DataSource } from 'typeorm';
import { alertOf } from '#alerts/alert';
import { recordAlerts } from '#alerts/outbox';
import type { Anomaly } from '#domain/anomalies/anomaly';
import type { AnomalyFact } from '#domain/fold/facts';
import { iso, MINUTE } from '#domain/time';

let serial = 0;

interface Particulars extends Partial<Anomaly> {
  namespace?: string;
  labels?: Record<string, string>;
}

/** An open anomaly about the claim of that name. Each call gives another id, as another episode has. */
export function stuck(name: string, { namespace = 'db', labels = {}, ...particulars }: Particulars = {}): AnomalyFact {
  const uid = `uid-${namespace}-${name}`;
  const anomaly: Anomaly = {
    id: `anomaly-${++serial}`,
    cluster: 'prod',
    rule: 'resize-stalled',
    severity: 'critical',
    state: 'open',
    subject: { kind: 'PersistentVolumeClaim', namespace, name, uid },
    claims: [`${namespace}/${name}`],
    driver: 'csi.example.com',
    since: iso(Date.now() - 10 * MINUTE),
    openedAt: iso(Date.now()),
    resolvedAt: null,
    summary: 'The resize to 20Gi keeps failing.',
    evidence: [],
    driverMessage: 'rpc error: code = Internal desc = backend is down',
    upstream: null,
    remedy: [{ description: 'Look at the claim.', command: `kubectl -n ${namespace} describe pvc ${name}` }],
    runbook: 'docs/runbooks/resize-stalled.md',
    ...particulars,
  };
  return { anomaly, namespace, claimUid: uid, labels, storageClass: 'fast' };
}

export const resolved = (fact: AnomalyFact, at = Date.now()): AnomalyFact => ({
  ...fact,
  anomaly: { ...fact.anomaly, state: 'resolved', resolvedAt: iso(at) },
});

/** Writes anomalies to the read model alone, as a rebuild does. */
export async function store(database: Pick<DataSource, 'query'>, facts: AnomalyFact[]) {
  await database.query(
    `INSERT INTO generations (cluster, active) SELECT DISTINCT unnest($1::text[]), true ON CONFLICT DO NOTHING`,
    [facts.map(({ anomaly }) => anomaly.cluster)],
  );
  await database.query(
    `INSERT INTO anomalies (generation, cluster, id, namespace, subject_kind, subject_name, subject_uid, claim_uid,
       claims, labels, storage_class, driver, rule, severity, opened_at, resolved_at, body)
     SELECT generation, cluster, a ->> 'id', f ->> 'namespace', a #>> '{subject,kind}', a #>> '{subject,name}',
       a #>> '{subject,uid}', f ->> 'claimUid', a -> 'claims', f -> 'labels', f ->> 'storageClass', a ->> 'driver',
       a ->> 'rule', a ->> 'severity', (a ->> 'openedAt')::timestamptz, (a ->> 'resolvedAt')::timestamptz, a::json
     FROM jsonb_array_elements($1) f, LATERAL (SELECT f -> 'anomaly' AS a) x
     JOIN generations ON active AND cluster = a ->> 'cluster'
     ON CONFLICT (id, generation) DO UPDATE
     SET severity = excluded.severity, resolved_at = excluded.resolved_at, body = excluded.body`,
    [JSON.stringify(facts)],
  );
}

/** Writes anomalies and their alerts in one transaction, as the fold does. */
export const raise = (dataSource: DataSource, facts: AnomalyFact[], { now = Date.now(), groupWait = 0 } = {}) =>
  dataSource.transaction(async (manager) => {
    await store(manager, facts);
    await recordAlerts(manager, facts.map(alertOf), now, groupWait);
  });

export const forgetAlerts = (dataSource: DataSource) =>
  dataSource.query(
    ['alerts', 'deliveries', 'silences', 'acknowledgements', 'webhook_turns', 'anomalies', 'operations']
      .map((table) => `DELETE FROM ${table}`)
      .join(';'),
  );
