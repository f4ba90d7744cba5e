import type { RuleName } from '../anomalies/anomaly.js';
import type { Claim } from '../kubernetes/claim.js';
import type { Operation, OperationKind } from '../operations/operation.js';
import { DIALECTS } from '../operations/reading.js';

export const ROLLOUT_STATES = ['done', 'underWay', 'refused', 'neverRequested'] as const;
export type RolloutState = (typeof ROLLOUT_STATES)[number];

/** The rules that say that an operation is not getting anywhere. */
export const STUCK_RULES: Record<OperationKind, RuleName[]> = {
  resize: [
    'resize-blocked-by-stale-status',
    'resize-rate-limited',
    'expand-secret-missing',
    'resize-awaiting-detach',
    'resizer-annotation-missing',
    'resize-not-started',
    'resize-awaiting-pod',
    'resize-stalled',
  ],
  modify: ['modify-class-missing', 'modify-stalled', 'modify-not-started'],
};

export type Attempted = Pick<Operation, 'to' | 'outcome'>;

/** Where a claim stands in a bulk change to `target` or, without one, with its latest operation. */
export function rolloutState(
  kind: OperationKind,
  target: string | undefined,
  claim: Claim,
  last: Attempted | null,
): RolloutState {
  if (target === undefined) {
    if (last?.outcome === 'succeeded') return 'done';
    if (last?.outcome === 'infeasible') return 'refused';
    return last?.outcome === 'in-progress' ? 'underWay' : 'neverRequested';
  }
  const { read, satisfies } = DIALECTS[kind];
  const { actual, wanted } = read(claim);
  if (satisfies(actual, target)) return 'done';
  if (last?.outcome === 'infeasible' && satisfies(last.to ?? undefined, target)) return 'refused';
  return satisfies(wanted, target) ? 'underWay' : 'neverRequested';
}
