import { CLAIM } from '../../kubernetes/objects.js';
import { isNodeStage } from '../../operations/reading.js';
import { latest, MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields, NONE, resizeEvidence } from '../evidence.js';
import { describeClaim, describePod } from '../remedies.js';
import type { Rule } from '../rule.js';
import { runningUsers } from '../stages.js';

export const resizeAwaitingPod: Rule<ClaimContext> = {
  name: 'resize-awaiting-pod',
  severity: 'info',
  grace: 10 * MINUTE,
  holdsWhen: 'The node step is due, and no running pod uses the claim',
  needs: [CLAIM, 'Pod'],
  test(context) {
    const { claim, resize, around, users, unusedSince } = context;
    if (!resize || !isNodeStage(resize.stage) || !around.covers('Pod', claim.namespace)) return undefined;
    const starting = users.find(({ phase }) => phase === 'Pending');
    // A pod that cannot start because the file system will not grow is not what the resize is waiting for.
    if (runningUsers(context).length > 0 || (starting?.node && resize.failure)) return undefined;
    const reader = users.find(({ phase }) => phase === 'Running');
    return {
      since: latest(resize.stageSince, unusedSince),
      explain: () => ({
        summary: `The disk is reported grown, and the resize from ${claim.capacity} to ${claim.request} waits for a pod: a file system grows only while it is mounted${reader ? ' read-write, and the running pods mount the claim read-only' : ', and no running pod uses the claim'}.`,
        evidence: [
          ...resizeEvidence(claim),
          ...fields({
            ...(reader ? { 'read-only pod': reader.name } : { 'running pods': NONE }),
            'pending pod': starting?.name,
          }),
        ],
        remedy: [
          starting
            ? describePod(around.kubectl, claim.namespace, starting.name, 'Find out why this pod does not start.')
            : describeClaim(around.kubectl, claim, 'See under "Used By" which pods use the claim.'),
          {
            description:
              'Start a pod that mounts the claim read-write, and the resize finishes. If an operator waits for the resize before it makes the pod, make it create the pod first. A claim that is not needed now can be left as it is.',
          },
        ],
      }),
    };
  },
};
