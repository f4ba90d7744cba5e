import { iso, latest } from '#domain/time';
import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import type { Facets } from './alert.js';
import { compileMatchers, type Matchers } from './matchers.js';
import { reconsiderAlerts } from './outbox.js';

export const SILENCE_STATES = ['pending', 'active', 'expired'] as const;

/** Every alert is tested against each silence that has not expired. */
export const MAX_SILENCES = 1000;

export interface NewSilence {
  matchers: Matchers & { cluster?: string; namespace?: string };
  reason: string;
  author: string;
  startsAt: Date;
  expiresAt: Date;
}

export interface Silence extends NewSilence {
  id: string;
  state: (typeof SILENCE_STATES)[number];
  createdAt: Date;
  endedBy: string | null;
}

/** Newest first. `where` is on the columns of `silences`, and `state`. */
export function findSilences(
  manager: EntityManager,
  now: number,
  where: Sql,
  limit: number | null,
): Promise<Silence[]> {
  const query = sql`
    SELECT id, state, matchers, reason, author, created_at AS "createdAt", starts_at AS "startsAt",
      expires_at AS "expiresAt", ended_by AS "endedBy"
    FROM silences, LATERAL (SELECT CASE
      WHEN ended_by IS NOT NULL OR expires_at <= ${iso(now)} THEN 'expired'
      WHEN starts_at > ${iso(now)} THEN 'pending' ELSE 'active' END AS state) s
    WHERE ${where} ORDER BY id DESC LIMIT ${limit}`;
  return manager.query(query.text, query.values);
}

/** Gives the silences that are now in force for an alert. */
export async function loadSilences(manager: EntityManager, now: number): Promise<(facets: Facets) => Silence[]> {
  const active = await findSilences(manager, now, sql`state = 'active'`, null);
  const tests = active.map((silence) => ({ silence, matches: compileMatchers(silence.matchers) }));
  return (facets) => tests.filter(({ matches }) => matches(facets)).map(({ silence }) => silence);
}

export const lastExpiry = (silences: Silence[]): number | undefined =>
  latest(...silences.map(({ expiresAt }) => expiresAt.getTime()));

/** Returns its id, or undefined where there are too many. */
export async function createSilence(
  manager: EntityManager,
  silence: NewSilence,
  now: number,
): Promise<string | undefined> {
  const { matchers, reason, author, startsAt, expiresAt } = silence;
  const [created] = await manager.sql<{ id: string }[]>`
    INSERT INTO silences (matchers, reason, author, created_at, starts_at, expires_at)
    SELECT ${JSON.stringify(matchers)}, ${reason}, ${author}, ${iso(now)}, ${startsAt}, ${expiresAt}
    WHERE (SELECT count(*) FROM silences WHERE expires_at > ${iso(now)}) < ${MAX_SILENCES}
    RETURNING id`;
  return created?.id;
}

/** What it held back and is still open gets posted. Needs a transaction. */
export async function endSilence(manager: EntityManager, silence: Silence, author: string, now: number): Promise<void> {
  await manager.sql`
    UPDATE silences SET ended_by = ${author}, expires_at = ${iso(now)}, starts_at = least(starts_at, ${iso(now)})
    WHERE id = ${silence.id} AND ended_by IS NULL AND expires_at > ${iso(now)}`;
  await reconsiderAlerts(manager, now, { cluster: silence.matchers.cluster });
}

export async function pruneSilences(manager: EntityManager, keptSince: number): Promise<void> {
  await manager.sql`DELETE FROM silences WHERE expires_at < ${iso(keptSince)}`;
}
