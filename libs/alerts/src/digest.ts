import { DAY, HOUR, iso } from '#domain/time';
import { CronExpressionParser } from 'cron-parser';
import type { EntityManager } from 'typeorm';
import type { AlertConfig, Digest } from './config.js';
import { queueDelivery } from './deliveries.js';
import { lockAlerts } from './lock.js';
import { digestMessages, type ClusterDigest, type Period } from './slack/digest-message.js';

const GROUP = 'digest';

/** A digest that nobody was there to send is made up for this long. Less than the shortest `keepFor`. */
const CATCH_UP = DAY - HOUR;

/** From the last scheduled time but one to the last. */
export function digestPeriod({ schedule, timezone }: Digest, now: number): Period {
  const times = CronExpressionParser.parse(schedule, { tz: timezone, currentDate: now + 1 });
  const until = times.prev().getTime();
  return { since: times.prev().getTime(), until };
}

/** Queues the latest scheduled digest, unless some worker has done so. Needs a transaction. */
export async function queueDigest(
  manager: EntityManager,
  { digest, links }: AlertConfig,
  now: number,
  summarise: (manager: EntityManager, period: Period) => Promise<ClusterDigest[]>,
): Promise<void> {
  if (!digest) return;
  const period = digestPeriod(digest, now);
  if (now - period.until > CATCH_UP) return;
  await lockAlerts(manager);
  const sent = await manager.sql<unknown[]>`
    SELECT FROM deliveries WHERE group_key = ${GROUP} AND created_at >= ${iso(period.until)} LIMIT 1`;
  if (sent.length > 0) return;
  for (const message of digestMessages(await summarise(manager, period), period, links)) {
    for (const webhook of new Set(digest.to)) {
      await queueDelivery(manager, { webhook, kind: 'digest', group: GROUP, createdAt: now, message });
    }
  }
}
