import { ATTRIBUTES_CLASS, CLAIM } from '../../kubernetes/objects.js';
import { latest, MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { modifyEvidence } from '../evidence.js';
import { describeClaim, driverOf, findResizer } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';

export const modifyStalled: Rule<ClaimContext> = {
  name: 'modify-stalled',
  severity: 'warning',
  grace: 15 * MINUTE,
  holdsWhen: 'Begun, and then no progress, or failing again and again',
  needs: [CLAIM],
  test(context) {
    const { modify, around } = context;
    if (!modify?.stage) return undefined;
    const isPending = modify.stage === 'waiting-for-class';
    const createdAt = isPending ? around.classNamed(ATTRIBUTES_CLASS, modify.target)?.found?.createdAt : undefined;
    return {
      since: latest(modify.stageSince, createdAt),
      episode: `${modify.target} ${modify.stage}`,
      explain: () => (isPending ? stillPending(context) : inController(context)),
    };
  },
};

const stillPending = (context: ClaimContext): Explanation => ({
  summary: `Class ${context.claim.wantedClass} exists now, but the change to it is still Pending: the resizer does not look again by itself.`,
  evidence: modifyEvidence(context.claim),
  remedy: [findResizer(context, 'and restart its pod. Mounted volumes are not affected.')],
});

function inController(context: ClaimContext): Explanation {
  const { claim, modify, around } = context;
  const failure = modify?.failure;
  return {
    summary: `The change to class ${modify?.target} ${failure ? 'keeps failing in' : 'was begun, and nothing has been heard since from'} the controller of ${driverOf(context)}.`,
    evidence: modifyEvidence(claim, failure),
    driverMessage: failure?.message,
    remedy: [
      describeClaim(around.kubectl, claim),
      findResizer(context, 'and read its log and that of the driver beside it.'),
      {
        description:
          'Remove the cause at the provider, such as a missing permission or a limit on modifications. The resizer retries by itself.',
      },
    ],
  };
}
