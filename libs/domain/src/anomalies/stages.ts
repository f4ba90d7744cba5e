import type { OperationKind } from '../operations/operation.js';
import { postponeBehind } from '../operations/pace.js';
import type { Situation } from '../operations/situation.js';
import type { ClaimContext, User } from './context.js';
import type { Finding } from './rule.js';

/** The kubelet grows no file system that is mounted read-only. */
export const runningUsers = ({ users }: ClaimContext): User[] =>
  users.filter(({ phase, readOnly }) => phase === 'Running' && !readOnly);

/** A request that nobody has touched is only overdue once those ahead of it have stopped making progress. */
export const queueing = (
  kind: OperationKind,
  { around, claim }: ClaimContext,
  situation: Situation,
): Omit<Finding, 'explain'> => ({
  since: situation.requestedAt,
  episode: situation.operation.id,
  postpone(deadline, grace) {
    const requestedAt = situation.requestedAt ?? situation.operation.seenAt;
    return postponeBehind(around.paceAround(kind, claim, requestedAt), requestedAt, deadline, grace);
  },
});
