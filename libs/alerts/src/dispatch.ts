import { atLeast, type Severity } from '#domain/anomalies/anomaly';
import { iso, isoOrNull } from '#domain/time';
import type { EntityManager } from 'typeorm';
import type { Alert, Facets } from './alert.js';
import type { AlertConfig } from './config.js';
import { queueDelivery } from './deliveries.js';
import { lockAlerts } from './lock.js';
import { plan, type AlertState, type Circumstances, type NoticeKind, type Plan } from './plan.js';
import { lastExpiry, loadSilences } from './silences.js';
import { alertMessage, MAX_NAMED, type Notice, type Particulars } from './slack/alert-message.js';

const PAGE = 2000;

/** Adds what is known by now, which may be more than when the alerts were recorded. */
export type LookUp = (manager: EntityManager, kind: NoticeKind, named: Notice['named']) => Promise<Particulars>;

interface DueAlert extends AlertState {
  key: string;
  anomalyId: string | null;
  facets: Facets;
}

/** The alerts that go into one message. */
interface Bundle {
  webhook: string;
  kind: NoticeKind;
  severity: Severity;
  count: number;
  /** Of those that the message names. */
  keys: string[];
  anomalies: string[];
  namespaces: Set<string | null>;
  follows: Set<number>;
}

export async function dueGroups(manager: EntityManager, now: number): Promise<string[]> {
  const rows = await manager.query<{ group_key: string }[]>(
    'SELECT group_key FROM alerts WHERE due_at <= $1 GROUP BY group_key ORDER BY min(due_at)',
    [iso(now)],
  );
  return rows.map((row) => row.group_key);
}

/** Turns what is due in a group into deliveries, and notes who was told. Needs a transaction, which makes both one. */
export async function dispatchGroup(
  manager: EntityManager,
  group: string,
  { config, now, lookUp }: { config: AlertConfig; now: number; lookUp: LookUp },
): Promise<void> {
  await lockAlerts(manager);
  const silencesOf = await loadSilences(manager, now);
  const lastPost = await loadLastPosts(manager, group, now - config.groupInterval);
  const bundles = new Map<string, Bundle>();
  const named = new Map<string, Alert>();

  let alerts: DueAlert[] = [];
  do {
    alerts = await readDue(manager, group, now + config.groupWait, alerts.at(-1)?.key ?? '');
    const plans = alerts.map((alert) => {
      const { facets } = alert;
      const circumstances = { now, lastPost, critical: facets.severity === 'critical', webhooks: config.route(facets) };
      const planned = plan(alert, { ...circumstances, silencedUntil: lastExpiry(silencesOf(facets)) }, config);
      for (const notice of planned.tell) addToBundle(bundles, notice, alert);
      return { key: alert.key, ...planned };
    });
    await loadNamed(manager, bundles.values(), named);
    await savePlans(manager, plans);
  } while (alerts.length === PAGE);

  for (const { webhook, kind, severity, count, keys, anomalies, namespaces, follows } of bundles.values()) {
    const [first, ...others] = keys.flatMap((key) => named.get(key) ?? []);
    if (!first) continue;
    const particulars = await lookUp(manager, kind, [first, ...others]);
    await queueDelivery(manager, {
      webhook,
      kind,
      group,
      createdAt: now,
      about: { ...first.facets, namespaces: [...namespaces], anomalies },
      follows: [...follows],
      message: alertMessage({ kind, severity, count, ...particulars }, { ...config, now }),
    });
  }
}

function addToBundle(bundles: Map<string, Bundle>, { webhook, kind }: Plan['tell'][number], alert: DueAlert): void {
  const { severity, namespace } = alert.facets;
  const id = `${kind} ${webhook}`;
  const bundle: Bundle = bundles.get(id) ?? {
    webhook,
    kind,
    severity,
    count: 0,
    keys: [],
    anomalies: [],
    namespaces: new Set(),
    follows: new Set(),
  };
  bundles.set(id, bundle);
  bundle.count += 1;
  bundle.namespaces.add(namespace);
  if (atLeast(severity, bundle.severity)) bundle.severity = severity;
  if (bundle.keys.length < MAX_NAMED) bundle.keys.push(alert.key);
  if (alert.anomalyId !== null) bundle.anomalies.push(alert.anomalyId);
  const told = kind === 'resolved' ? alert.told[webhook] : undefined;
  if (told) bundle.follows.add(told.first).add(told.last);
}

const readDue = (manager: EntityManager, group: string, horizon: number, afterKey: string): Promise<DueAlert[]> =>
  manager.query(
    `SELECT key, anomaly_id AS "anomalyId", facets, firing, told, announced, flapping, acknowledged,
       (extract(epoch FROM changed_at) * 1000)::float8 AS "changedAt"
     FROM alerts WHERE group_key = $1 AND due_at <= $2 AND key > $3 ORDER BY key LIMIT ${PAGE} FOR UPDATE SKIP LOCKED`,
    [group, iso(horizon), afterKey],
  );

/** Only the few that are named are read whole, and before a resolved one is forgotten. */
async function loadNamed(manager: EntityManager, bundles: Iterable<Bundle>, named: Map<string, Alert>): Promise<void> {
  const missing = [...bundles].flatMap(({ keys }) => keys).filter((key) => !named.has(key));
  if (missing.length === 0) return;
  const alerts = await manager.query<(Alert & { key: string })[]>(
    'SELECT key, anomaly_id AS "anomalyId", facets, details FROM alerts WHERE key = ANY ($1)',
    [missing],
  );
  for (const alert of alerts) named.set(alert.key, alert);
}

async function loadLastPosts(manager: EntityManager, group: string, since: number): Promise<Circumstances['lastPost']> {
  const posts = await manager.query<{ webhook: string; kind: string; at: Date }[]>(
    `SELECT webhook, kind, max(created_at) AS at FROM deliveries
     WHERE group_key = $1 AND created_at > $2 GROUP BY webhook, kind`,
    [group, iso(since)],
  );
  return (webhook, kind) => posts.find((post) => post.webhook === webhook && post.kind === kind)?.at.getTime();
}

async function savePlans(manager: EntityManager, plans: (Plan & { key: string })[]): Promise<void> {
  const rows = plans.map(({ key, state, dueAt }) => {
    const { told, announced, flapping, acknowledged } = state ?? {};
    return { key, told, announced, flapping, acknowledged, due_at: isoOrNull(dueAt) };
  });
  await manager.query(
    `WITH planned AS (SELECT * FROM json_populate_recordset(NULL::alerts, $1)),
       forgotten AS (DELETE FROM alerts WHERE key = ANY (ARRAY(SELECT key FROM planned WHERE told IS NULL)))
     UPDATE alerts SET (told, announced, flapping, acknowledged, due_at) =
       (p.told, p.announced, p.flapping, p.acknowledged, p.due_at)
     FROM planned p WHERE alerts.key = p.key AND p.told IS NOT NULL`,
    [JSON.stringify(rows)],
  );
}
