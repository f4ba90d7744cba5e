import type { DataSource } from 'typeorm';
import { UNHEARD_RULE, type Alert } from '#alerts/alert';
import type { AlertConfig } from '#alerts/config';
import { lockAlerts } from '#alerts/lock';
import { recordAlerts } from '#alerts/outbox';
import { iso } from '#domain/time';

interface Watched {
  name: string;
  watermark: Date | null;
  lastError: string | null;
  /** Its alert, while that is open. */
  open: Alert['details'] | null;
}

/** Opens an alert for each watched cluster whose watermark has stood still, and resolves it once that has caught up. */
export async function noteUnheardClusters(
  dataSource: DataSource,
  { unheardAfter, groupWait }: AlertConfig,
  now: number,
  listeningSince: number,
): Promise<void> {
  const clusters = await dataSource.sql<Watched[]>`
    SELECT name, watermark, last_error AS "lastError", (
      SELECT details FROM alerts WHERE group_key = c.name || ${`/${UNHEARD_RULE}/`} AND firing) AS open
    FROM clusters c WHERE source = 'watch' AND retired_at IS NULL`;
  const changes = clusters.flatMap((cluster): Alert[] => {
    const heardAt = cluster.watermark?.getTime();
    const unheard = unheardAfter > 0 && now - (heardAt ?? -Infinity) > unheardAfter;
    if (cluster.open) return unheard ? [] : [alertAbout(cluster, { ...cluster.open, resolvedAt: iso(now) })];
    if (!unheard || now - listeningSince <= unheardAfter) return [];
    return [alertAbout(cluster, describe(cluster, heardAt ?? listeningSince, now))];
  });
  if (changes.length === 0) return;
  await dataSource.transaction(async (manager) => {
    await lockAlerts(manager);
    await recordAlerts(manager, changes, now, groupWait);
  });
}

const alertAbout = ({ name }: Watched, details: Alert['details']): Alert => ({
  anomalyId: null,
  facets: {
    cluster: name,
    namespace: null,
    claims: [],
    labels: {},
    storageClass: null,
    driver: null,
    rule: UNHEARD_RULE,
    severity: 'critical',
  },
  details,
});

const describe = ({ name, lastError }: Watched, since: number, now: number): Alert['details'] => ({
  subject: { kind: 'Cluster', namespace: null, name, uid: '' },
  claims: [],
  since: iso(since),
  openedAt: iso(now),
  resolvedAt: null,
  summary: 'Nothing is being recorded from this cluster, so a volume that gets stuck there raises no alert.',
  driverMessage: lastError,
  remedy: [
    { description: 'Check that its watcher runs, reaches the API server and has valid credentials.' },
    {
      description: 'If the cluster is gone for good, retire it. Its history stays.',
      command: `voltrail retire ${name}`,
    },
  ],
});
