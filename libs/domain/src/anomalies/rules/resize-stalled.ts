import { CLAIM } from '../../kubernetes/objects.js';
import { sameSize } from '../../kubernetes/quantity.js';
import { isNodeStage } from '../../operations/reading.js';
import { earliest, latest, MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields, resizeEvidence } from '../evidence.js';
import { describeClaim, describePod, diskOf, driverOf, findResizer, restartPods } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';
import { runningUsers } from '../stages.js';

export const resizeStalled: Rule<ClaimContext> = {
  name: 'resize-stalled',
  severity: 'critical',
  grace: 15 * MINUTE,
  holdsWhen: 'Begun, and then no progress, or failing again and again, in the controller or on the node',
  needs: [CLAIM],
  test(context) {
    const { resize } = context;
    if (!resize?.stage) return undefined;
    // The node cannot begin before a pod has the volume, however long the claim has waited for one.
    const isWaiting = isNodeStage(resize.stage) && !resize.failure;
    const usedSince = isWaiting
      ? earliest(...runningUsers(context).map(({ runningSince }) => runningSince))
      : undefined;
    return {
      since: resize.stageSince === undefined ? undefined : latest(resize.stageSince, usedSince),
      episode: `${resize.target} ${resize.stage}`,
      explain: () => (isNodeStage(resize.stage) ? onNode(context) : inController(context)),
    };
  },
};

function opening({ claim, resize }: ClaimContext): string {
  const earlier =
    resize && !sameSize(resize.target, resize.operation.to) ? `, behind the earlier one to ${resize.target},` : '';
  return `The resize from ${claim.capacity} to ${claim.request}${earlier}`;
}

function inController(context: ClaimContext): Explanation {
  const { claim, resize, volume, around } = context;
  const failure = resize?.failure;
  return {
    summary: `${opening(context)} ${failure ? `keeps failing in the controller of ${driverOf(context)}` : `was begun by the controller of ${driverOf(context)}, which has reported nothing since`}.`,
    evidence: [...resizeEvidence(claim, failure), ...fields({ "the volume's capacity": volume?.capacity })],
    driverMessage: failure?.message,
    remedy: [
      describeClaim(around.kubectl, claim),
      findResizer(context, 'and read its log and that of the driver beside it.'),
      {
        description: `Check the size and state of ${volume ? diskOf(volume) : 'the disk'} at the provider, and remove the cause there. The resizer retries by itself, at least every five minutes.`,
      },
    ],
  };
}

function onNode(context: ClaimContext): Explanation {
  const { claim, resize, around } = context;
  const failure = resize?.failure;
  const users = context.users.filter(({ node, phase }) => phase === 'Running' || (node && phase === 'Pending'));
  const [user] = users;
  const unknown = around.covers('Pod', claim.namespace)
    ? ''
    : ' Pods were not seen, so it may only be waiting for one.';
  return {
    summary: `${opening(context)} is done in the controller, but ${failure ? 'growing the file system keeps failing on the node' : 'the node has not reported the file system grown'}.${failure ? '' : unknown}`,
    evidence: [...resizeEvidence(claim, failure), ...fields({ pod: user?.name, node: user?.node })],
    driverMessage: failure?.message,
    remedy: [
      user
        ? describePod(
            around.kubectl,
            claim.namespace,
            user.name,
            "Read the pod's Events: the kubelet reports its failures there, not on the claim.",
          )
        : describeClaim(around.kubectl, claim, 'See under "Used By" whether a pod uses the claim.'),
      {
        description: `Read the logs of the kubelet and of the node plugin of ${driverOf(context)}${user?.node ? ` on ${user.node}` : ''}. A read-only mount never grows.`,
      },
      ...restartPods(
        around.kubectl,
        claim,
        users,
        'Restart the pod, so that the file system is grown when the volume is mounted again.',
      ),
    ],
  };
}
