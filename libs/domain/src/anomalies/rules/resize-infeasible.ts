import type { Claim } from '../../kubernetes/claim.js';
import { CLAIM } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { RemedyStep } from '../anomaly.js';
import type { ClaimContext } from '../context.js';
import { resizeEvidence } from '../evidence.js';
import { describeClaim, driverOf, RESTORE_FROM_SNAPSHOT } from '../remedies.js';
import type { Rule } from '../rule.js';

export const resizeInfeasible: Rule<ClaimContext> = {
  name: 'resize-infeasible',
  severity: 'critical',
  grace: 2 * MINUTE,
  holdsWhen: 'The driver refused: by the status or, on clusters that have none, by the error code in Events',
  needs: [CLAIM, 'Event'],
  refines: 'resize-stalled',
  test(context) {
    const { claim, resize, around } = context;
    const refusal = resize?.refusal;
    if (!resize || !refusal) return undefined;
    return {
      since: refusal.at,
      episode: resize.operation.id,
      explain: () => ({
        summary: `The resize from ${claim.capacity} to ${claim.request} was refused by ${driverOf(context)}${refusal.lane === 'node' ? ' on the node, after the disk itself was reported grown' : ''}. Retries will not change that.`,
        evidence: resizeEvidence(claim, refusal),
        driverMessage: refusal.message,
        remedy: [
          describeClaim(around.kubectl, claim),
          refusal.lane === 'node' ? REPAIR_ON_NODE : wayBack(claim),
          RESTORE_FROM_SNAPSHOT,
        ],
      }),
    };
  },
};

const REPAIR_ON_NODE: RemedyStep = {
  description:
    'Remove the cause that the driver names, such as a file system that cannot grow. Lowering the request does not help once the disk has grown.',
};

const wayBack = (claim: Claim): RemedyStep => ({
  description:
    claim.allocated === undefined
      ? 'Lift the limit at the provider. This claim shows no allocatedResources, so its cluster probably lacks RecoverVolumeExpansionFailure and will not let the request be lowered.'
      : `Lower spec.resources.requests.storage to a size that the driver accepts and that is above ${claim.capacity}, or lift the limit at the provider.`,
});
