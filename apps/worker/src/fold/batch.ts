import type { EntityManager } from 'typeorm';
import type { RuleSettings } from '#domain/anomalies/settings';
import { readChange } from '#domain/fold/change';
import type { Facts, Problem, Transition } from '#domain/fold/facts';
import type { Fold } from '#domain/fold/fold';
import { keysForChange, paceKeysFor } from '#domain/fold/prefetch';
import type { Key } from '#domain/fold/slots';
import type { FoldSettings } from '#domain/fold/turn';
import type { Entry } from '#domain/log/entry';
import { latest } from '#domain/time';
import { readEntries } from '#event-log/read';
import { saveGeneration, type Generation, type Sweep } from '#read-model/writes/generations';
import { dueKeys, sweepKeys } from '#read-model/writes/slots';
import { foldStored } from './working-set.js';

export const BATCH_SIZE = 1000;

/** How far to fold: the log up to an entry, and the watermark that held when that was its last. */
export interface Goal {
  seq: number;
  watermark: number | null;
}

export interface Folding {
  goal: Goal;
  rules: RuleSettings;
  context: string | null;
  batchSize?: number;
}

export interface Batch {
  generation: Generation;
  transitions: Transition[];
  problems: Problem[];
}

export const describeSettings = ({ rules, context }: Pick<Folding, 'rules' | 'context'>): string =>
  JSON.stringify({ context, rules: { grace: rules.grace, rules: rules.rules ?? {} } });

export const storedRules = (generation: Generation | undefined): RuleSettings =>
  generation?.settings ? (JSON.parse(generation.settings) as { rules: RuleSettings }).rules : {};

export const hasReached = (generation: Generation, { seq, watermark }: Goal): boolean =>
  generation.checkpoint >= seq &&
  generation.sweeps.length === 0 &&
  (watermark === null || (watermark <= (generation.watermark ?? 0) && watermark < (generation.nextDue ?? Infinity)));

/** Does a bounded share of a generation's work in the caller's transaction: new entries, deadlines, and a sweep. */
export async function foldBatch(manager: EntityManager, generation: Generation, folding: Folding): Promise<Batch> {
  const { goal, rules, context, batchSize = BATCH_SIZE } = folding;
  const { cluster, checkpoint } = generation;
  const settings: FoldSettings = { cluster, context, rules, snapshot: false };
  const read = checkpoint < goal.seq ? await readEntries(manager, cluster, checkpoint, batchSize, goal.seq) : [];
  if (read[0]?.type === 'REPLACED') return replaceCluster(manager, generation, settings, read[0]);

  const replacedAt = read.findIndex(({ type }) => type === 'REPLACED');
  const entries = replacedAt < 0 ? read : read.slice(0, replacedAt);
  const last = entries.at(-1);
  const reached = last && (replacedAt >= 0 || read.length === batchSize) ? last : goal;
  const seq = Math.max(reached.seq, checkpoint);
  const watermark = latest(reached.watermark, generation.watermark) ?? null;

  const described = describeSettings(folding);
  const isResettled = described !== generation.settings && checkpoint > 0;
  const [sweep, ...waiting] = isResettled ? [{ keys: ['*'], after: '' }] : generation.sweeps;
  const swept = sweep ? await sweepKeys(manager, generation, sweep, batchSize) : [];
  const isDue = watermark !== null && (generation.nextDue ?? Infinity) <= watermark;
  const due = isDue ? await dueKeys(manager, generation, watermark, batchSize) : [];

  const changes = entries.map(readChange);
  const hints = [...changes.flatMap(keysForChange), ...paceKeysFor(changes), ...due, ...swept];
  const facts = await foldStored(manager, generation, settings, hints, (fold) => {
    for (const change of changes) fold.apply(change);
    for (const key of [...due, ...swept]) fold.settle(key, watermark);
    if (!sweep?.keys.includes('*')) return;
    const at = latest(watermark, last?.observedAt) ?? 0;
    for (const key of swept) fold.review(key, { seq, at, watermark });
  });

  const running = sweep && swept.length === batchSize ? [{ ...sweep, after: swept.at(-1) ?? '' }] : [];
  const sweeps = [...running, ...queued(waiting, facts)];
  return {
    generation: await saveGeneration(manager, {
      ...generation,
      checkpoint: seq,
      watermark,
      sweeps,
      settings: described,
    }),
    transitions: facts.transitions,
    problems: facts.problems,
  };
}

/** All that changed while a sweep was running shares the next one, so that none is started over for ever. */
function queued(waiting: Sweep[], facts: Facts): Sweep[] {
  const keys = new Set([...waiting.flatMap((sweep) => sweep.keys), ...facts.sweeps]);
  return keys.size > 0 ? [{ keys: [...keys], after: '' }] : [];
}

async function replaceCluster(
  manager: EntityManager,
  generation: Generation,
  settings: FoldSettings,
  entry: Entry,
): Promise<Batch> {
  const transitions: Transition[] = [];
  const passes: ((fold: Fold, key: Key) => void)[] = [
    (fold, key) => fold.settle(key, entry.watermark),
    (fold, key) => fold.evict(key, entry),
  ];
  for (const pass of passes) {
    for (let after: string | undefined = ''; after !== undefined;) {
      const keys: Key[] = await sweepKeys(manager, generation, { keys: ['*'], after }, BATCH_SIZE);
      const facts = await foldStored(manager, generation, settings, keys, (fold) =>
        keys.forEach((key) => pass(fold, key)),
      );
      transitions.push(...facts.transitions);
      after = keys.at(-1);
    }
  }
  return {
    generation: await saveGeneration(manager, { ...generation, checkpoint: entry.seq }),
    transitions,
    problems: [],
  };
}
