import { iso } from '#domain/time';
import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { NOTICE_KINDS } from './plan.js';
import type { SlackMessage } from './slack/markup.js';

export const DELIVERY_KINDS = [...NOTICE_KINDS, 'digest'] as const;
/** `skipped`: a resolution whose opening never arrived. */
export const DELIVERY_STATES = ['pending', 'delivered', 'failed', 'skipped'] as const;
/** `unknown`: it is under way, or its worker died. */
export const ATTEMPT_OUTCOMES = ['delivered', 'rate-limited', 'refused', 'error', 'unknown'] as const;

export const MAX_LISTED_ANOMALIES = 100;

export interface Attempt {
  at: string;
  outcome: (typeof ATTEMPT_OUTCOMES)[number];
  status: number | null;
  error: string | null;
}

export interface Delivery {
  id: string;
  webhook: string;
  kind: (typeof DELIVERY_KINDS)[number];
  state: (typeof DELIVERY_STATES)[number];
  cluster: string | null;
  rule: string | null;
  anomalies: string[];
  anomalyCount: number;
  text: string;
  createdAt: Date;
  nextAttemptAt: Date | null;
  endedAt: Date | null;
  error: string | null;
  attempts: Attempt[];
}

interface NewDelivery {
  webhook: string;
  kind: Delivery['kind'];
  /** The deliveries of one group reach a webhook in order. */
  group: string;
  createdAt: number;
  message: SlackMessage;
  about?: { cluster: string; rule: string; namespaces: (string | null)[]; anomalies: string[] };
  follows?: number[];
}

export async function queueDelivery(
  manager: EntityManager,
  { webhook, kind, group, createdAt, message, about, follows = [] }: NewDelivery,
): Promise<void> {
  const namespaces = about?.namespaces.includes(null) ? null : about?.namespaces;
  await manager.sql`
    INSERT INTO deliveries (webhook, kind, group_key, created_at, message, cluster, rule, namespaces, anomalies, follows)
    VALUES (${webhook}, ${kind}, ${group}, ${iso(createdAt)}, ${JSON.stringify(message)}, ${about?.cluster ?? null},
      ${about?.rule ?? null}, ${namespaces ?? null}, ${about?.anomalies ?? []}, ${follows.map(iso)})`;
}

/** Newest first. `where` is on the columns of `deliveries`. */
export function findDeliveries(manager: EntityManager, where: Sql, limit: number): Promise<Delivery[]> {
  const query = sql`
    SELECT id, webhook, kind, state, cluster, rule, anomalies[1:${MAX_LISTED_ANOMALIES}] AS anomalies,
      cardinality(anomalies) AS "anomalyCount", message ->> 'text' AS text, created_at AS "createdAt",
      next_attempt_at AS "nextAttemptAt", ended_at AS "endedAt", error, attempts
    FROM deliveries WHERE ${where} ORDER BY id DESC LIMIT ${limit}`;
  return manager.query(query.text, query.values);
}

/** Sends a failed delivery again and, so that it is not the last word, the resolution that followed it in vain. */
export async function retryDelivery(manager: EntityManager, id: string): Promise<void> {
  await manager.sql`
    UPDATE deliveries d SET state = 'pending', tries = 0, queued_at = now(), next_attempt_at = now(), ended_at = NULL
    FROM deliveries failed
    WHERE failed.id = ${id} AND failed.state = 'failed' AND d.state IN ('failed', 'skipped')
      AND (d.webhook, d.group_key) = (failed.webhook, failed.group_key)
      AND (d.id = failed.id OR failed.created_at = ANY (d.follows))`;
}
