import { setTimeout as sleep } from 'node:timers/promises';
import type { ClaimItem } from '#api/claims/claim.schema';
import type { ClusterItem } from '#api/clusters/cluster.schema';
import type { Operation } from '#domain/operations/operation';
import { formatDuration, SECOND } from '#domain/time';
import { UserError } from '#platform/errors';
import { groupBy } from '../terminal/group.js';
import { printCsv, printJson, printLines, remark } from '../terminal/output.js';
import { table } from '../terminal/table.js';
import { ServerAway } from './client.js';
import { Freshness } from './freshness.js';
import { Session } from './session.js';
import { isStated, standings, type Standing } from './standing.js';
import { describeTarget, targetOf, type ChangeOptions } from './target.js';

export interface WaitOptions extends ChangeOptions {
  timeout: number;
}

const EXIT_CODES = { succeeded: 0, failed: 1, 'timed-out': 4 };

interface Sighting {
  claims: Standing[];
  /** Why the claims may not show the request yet. */
  behind?: string;
  outcome?: keyof typeof EXIT_CODES;
}

const POLL_INTERVAL = SECOND;
/** Timers overflow beyond this. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export async function wait(name: string | undefined, options: WaitOptions): Promise<void> {
  const deadline = options.timeout === 0 ? undefined : AbortSignal.timeout(Math.min(options.timeout, LONGEST_TIMEOUT));
  let sighting: Sighting = { claims: [], behind: 'the server has not answered' };
  let look: (() => Promise<Sighting>) | undefined;
  let shown: string | undefined;
  while (!deadline?.aborted) {
    const askedAfter = performance.now();
    try {
      look ??= lookout(await Session.open(options, deadline), name, options);
      sighting = await look();
    } catch (error) {
      if (deadline?.aborted) break;
      // A wrong address should fail at once, but a server that restarts in the middle of a deployment should not.
      if (!(error instanceof ServerAway) || !look) throw error;
      sighting = { claims: sighting.claims, behind: error.message };
    }
    if (sighting.outcome) break;
    const progress = describeProgress(sighting);
    if (progress !== shown) remark(`[${formatDuration(performance.now())}] ${progress}`);
    shown = progress;
    // A rollout of thousands is asked about less often.
    const pause = Math.max(POLL_INTERVAL, 2 * (performance.now() - askedAfter));
    await sleep(pause, undefined, { signal: deadline }).catch(() => undefined);
  }
  await conclude(sighting, options);
}

function lookout(session: Session, name: string | undefined, options: WaitOptions): () => Promise<Sighting> {
  const { client } = session;
  const target = targetOf(name, options, session);
  const cluster = session.oneCluster();
  const freshness = new Freshness(target.namespace);
  const { name: claim, ...filters } = { ...target, cluster };
  // One claim that shows the very size or class asked for needs no other proof that the request was seen.
  const provesItself = claim !== undefined && isStated(options);

  return async () => {
    const askedAfter = performance.now();
    const [state] = await client.list<ClusterItem>('v1/clusters', { cluster });
    if (!state) throw new UserError(`Cluster ${cluster} is no longer known to the server.`);
    const behind = freshness.behind(state, askedAfter);
    // In this order, so that a claim never shows the end of an operation whose failure is not among these.
    const found = await client.list<ClaimItem>('v1/claims', { ...filters, name: claim });
    const failures = await client.list<Operation>('v1/operations', {
      ...filters,
      claim,
      outcome: 'infeasible,cancelled',
    });
    const claims = standings(found, failures, options, freshness.began ?? Infinity);
    const isDone = claims.length > 0 && claims.every(({ state }) => state === 'done');
    if (behind !== undefined) return { claims, behind, outcome: isDone && provesItself ? 'succeeded' : undefined };
    if (claims.length === 0) throw new UserError(`There is no ${describeTarget(target)} of cluster ${cluster}.`);
    const hasFailed = claims.some(({ state }) => state === 'refused' || state === 'cancelled');
    return { claims, outcome: hasFailed ? 'failed' : isDone ? 'succeeded' : undefined };
  };
}

function describeProgress({ claims, behind }: Sighting): string {
  const states = groupBy(claims, ({ state }) => state.replace('-', ' '));
  const tally = [...states].map(([state, { length }]) => `${length} ${state}`).join(', ');
  const first = claims.find(({ state }) => state !== 'done');
  return [claims.length > 1 && tally, first && `${first.claim}: ${first.detail}`, behind].filter(Boolean).join('; ');
}

async function conclude(sighting: Sighting, { output, timeout }: WaitOptions): Promise<void> {
  const { claims, behind, outcome = 'timed-out' } = sighting;
  process.exitCode = EXIT_CODES[outcome];
  // What looks done in an answer that may be older than the request is not known to be.
  const isSure = outcome !== 'timed-out' || behind === undefined;
  const items = claims.map((claim) => (isSure || claim.state !== 'done' ? claim : { ...claim, state: 'unconfirmed' }));
  const rows = items.map(({ claim, state, detail }) => [claim, state, detail]);
  if (output === 'json') await printJson({ outcome, items });
  else if (output === 'csv') await printCsv([['claim', 'state', 'detail'], ...rows]);
  else if (rows.length > 0) await printLines(table([['CLAIM', 'STATE', 'DETAIL'], ...rows]));
  if (outcome === 'timed-out') remark(`Timed out after ${formatDuration(timeout)}${behind ? `: ${behind}` : '.'}`);
}
