import { CLAIM } from '../../kubernetes/objects.js';
import { latestWarning } from '../../operations/event-track.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields, resizeEvidence } from '../evidence.js';
import { describeClaim, driverOf, findResizer } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';
import { queueing } from '../stages.js';

export const resizeNotStarted: Rule<ClaimContext> = {
  name: 'resize-not-started',
  severity: 'warning',
  grace: 10 * MINUTE,
  holdsWhen: 'No controller has reacted to the request',
  needs: [CLAIM],
  test(context) {
    const { resize } = context;
    if (!resize || resize.stage) return undefined;
    return { ...queueing('resize', context, resize), explain: () => explain(context) };
  },
};

function explain(context: ClaimContext): Explanation {
  const { claim, volume, around, events } = context;
  const hasNoDriver = volume?.inTreePlugin !== undefined && volume.successor === undefined;
  const why = hasNoDriver
    ? `The volume is a plain ${volume.inTreePlugin} one, which no CSI resizer serves, whatever its class allows.`
    : `Probably no resizer is running for ${driverOf(context)}, or that driver cannot expand volumes.`;
  return {
    summary: `No controller has reacted to the request to grow from ${claim.capacity} to ${claim.request}. ${why}`,
    evidence: [...resizeEvidence(claim), ...fields({ "the volume's driver": volume?.driver })],
    driverMessage: latestWarning(events, ['ExternalExpanding'])?.message,
    remedy: [
      describeClaim(around.kubectl, claim),
      hasNoDriver
        ? {
            description:
              "Grow the storage at its source. Kubernetes does not enforce such a volume's size, so the claim's figure is only a label.",
          }
        : findResizer(
            context,
            "and check that it runs and holds its leader lease. If there is none, turn it on in the driver's chart.",
          ),
    ],
  };
}
