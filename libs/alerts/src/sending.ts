import { DAY, iso, MINUTE, SECOND } from '#domain/time';
import type { EntityManager } from 'typeorm';
import type { Attempt } from './deliveries.js';
import type { SlackMessage } from './slack/markup.js';
import type { PostResult, Webhook } from './slack/webhook.js';

// All times here are the database's, so that workers whose clocks differ still keep one pace.

/** Slack takes about one message a second. */
export const PACE = SECOND;
const LONGEST_BACKOFF = 10 * MINUTE;
const GIVE_UP_AFTER = DAY;
const ATTEMPTS_KEPT = 200;
/** How long past its time limit an attempt is waited for, before its worker counts as dead. */
const LEEWAY = 3 * SECOND;

export interface Sendable {
  id: string;
  webhook: string;
  tries: number;
}

interface Turn {
  message: SlackMessage;
  tries: number;
  overdue: boolean;
  /** The value of `free_at` that shows the turn to be still this one. */
  heldUntil: string;
}

/** For each URL that may be posted to now, the oldest delivery that is due and has none of its group before it. */
export const findSendable = (manager: EntityManager, webhooks: Webhook[]): Promise<Sendable[]> => manager.sql`
  SELECT DISTINCT ON (destination) id, webhook, tries
  FROM (SELECT DISTINCT ON (webhook, group_key) * FROM deliveries WHERE state = 'pending' ORDER BY webhook, group_key, id) d
  JOIN unnest(${webhooks.map(({ name }) => name)}::text[], ${webhooks.map(({ destination }) => destination)}::text[])
    AS w (webhook, destination) USING (webhook)
  LEFT JOIN webhook_turns USING (destination)
  WHERE next_attempt_at <= now() AND coalesce(free_at <= now(), true)
  ORDER BY destination, id`;

/**
 * Makes one attempt, if the delivery is due and the webhook free. It is on record before it is made and settled after,
 * so a crash in between repeats the message and never loses it.
 */
export async function attemptDelivery(
  manager: EntityManager,
  id: string,
  webhook: Webhook,
  timeout: number,
): Promise<PostResult | undefined> {
  const attempt: Attempt = { at: iso(Date.now()), outcome: 'unknown', status: null, error: null };
  if (await skipUnannounced(manager, id)) return undefined;
  const turn = await takeTurn(manager, id, webhook, attempt, timeout + LEEWAY);
  if (!turn) return undefined;
  const result = await webhook.post(turn.message, timeout);
  const { outcome, status, error, retryAfter = 0 } = result;
  const backoff = Math.min(SECOND * 2 ** turn.tries, LONGEST_BACKOFF);
  const wait = outcome === 'rate-limited' ? retryAfter || backoff : Math.max(retryAfter, backoff);
  const pause = Math.max(PACE, outcome === 'rate-limited' ? wait : retryAfter);
  const state = outcome === 'delivered' ? 'delivered' : outcome === 'refused' || turn.overdue ? 'failed' : 'pending';
  await manager.sql`
    WITH paused AS (
      UPDATE webhook_turns SET free_at =
        greatest(nullif(free_at, ${turn.heldUntil}), now() + ${pause}::float8 * interval '1ms')
      WHERE destination = ${webhook.destination})
    UPDATE deliveries SET state = ${state}, error = ${error},
      attempts = jsonb_set(attempts, '{-1}', ${JSON.stringify({ ...attempt, outcome, status, error })}),
      next_attempt_at = CASE WHEN ${state === 'pending'} THEN now() + ${wait}::float8 * interval '1ms' END,
      ended_at = CASE WHEN ${state !== 'pending'} THEN now() END
    WHERE id = ${id} AND tries = ${turn.tries}`;
  return result;
}

async function skipUnannounced(manager: EntityManager, id: string): Promise<boolean> {
  const skipped = await manager.sql<unknown[]>`
    WITH skipped AS (
      UPDATE deliveries d SET state = 'skipped', error = 'the opening was not delivered', ended_at = now(),
        next_attempt_at = NULL
      WHERE id = ${id} AND state = 'pending' AND cardinality(follows) > 0 AND cardinality(follows) = (
        SELECT count(DISTINCT created_at) FROM deliveries
        WHERE (webhook, group_key) = (d.webhook, d.group_key) AND created_at = ANY (d.follows)
          AND kind <> 'resolved' AND state = 'failed')
      RETURNING id)
    SELECT id FROM skipped`;
  return skipped.length > 0;
}

/** One statement, so that a worker that freezes holds no lock. */
async function takeTurn(
  manager: EntityManager,
  id: string,
  { destination }: Webhook,
  attempt: Attempt,
  lease: number,
): Promise<Turn | undefined> {
  const [turn] = await manager.sql<Turn[]>`
    WITH due AS (
      SELECT id FROM deliveries WHERE id = ${id} AND state = 'pending' AND next_attempt_at <= now() FOR UPDATE SKIP LOCKED
    ), turn AS (
      INSERT INTO webhook_turns AS t SELECT ${destination}, now() + ${lease}::float8 * interval '1ms' FROM due
      ON CONFLICT (destination) DO UPDATE SET free_at = excluded.free_at WHERE t.free_at <= now()
      RETURNING free_at
    ), begun AS (
      UPDATE deliveries d SET tries = tries + 1, next_attempt_at = turn.free_at,
        attempts = CASE WHEN jsonb_array_length(attempts) < ${ATTEMPTS_KEPT} THEN attempts ELSE attempts - 0 END
          || ${JSON.stringify(attempt)}::jsonb
      FROM due, turn WHERE d.id = due.id
      RETURNING message, tries, free_at::text AS "heldUntil",
        queued_at < now() - ${GIVE_UP_AFTER}::float8 * interval '1ms' AS overdue)
    SELECT * FROM begun`;
  return turn;
}

/** Gives up on what has long waited for a webhook that is not configured, and forgets what ended before `keptSince`. */
export async function pruneDeliveries(manager: EntityManager, webhooks: string[], keptSince: number): Promise<void> {
  await manager.sql`
    UPDATE deliveries SET state = 'failed', error = 'no webhook has this name any more', ended_at = now(),
      next_attempt_at = NULL
    WHERE state = 'pending' AND webhook <> ALL (${webhooks}::text[])
      AND queued_at < now() - ${GIVE_UP_AFTER}::float8 * interval '1ms'`;
  await manager.sql`DELETE FROM deliveries WHERE ended_at < ${iso(keptSince)}`;
  await manager.sql`DELETE FROM webhook_turns WHERE free_at < ${iso(keptSince)}`;
}
