import { CLAIM } from '../../kubernetes/objects.js';
import { latestWarning } from '../../operations/event-track.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields, NONE } from '../evidence.js';
import { describeVolume, dropClaimUid, retainVolume } from '../remedies.js';
import type { Rule } from '../rule.js';

export const claimLost: Rule<ClaimContext> = {
  name: 'claim-lost',
  severity: 'critical',
  grace: 2 * MINUTE,
  holdsWhen: 'The claim is in phase `Lost`',
  needs: [CLAIM],
  test(context) {
    const {
      claim,
      events,
      phaseSince,
      around: { kubectl },
    } = context;
    if (claim.phase !== 'Lost') return undefined;
    const volume = claim.volumeName ?? NONE;
    return {
      since: phaseSince,
      explain: () => ({
        summary: `The claim is Lost: its volume ${volume} is gone, or belongs to another claim, as happens after a restore. No pod can mount it.`,
        evidence: fields({ 'status.phase': claim.phase, 'spec.volumeName': volume }),
        driverMessage: latestWarning(events)?.message,
        remedy: [
          describeVolume(
            kubectl,
            volume,
            'See whether the volume exists and which claim it names. Do not delete the claim.',
          ),
          retainVolume(kubectl, volume, 'If it exists, make sure that nothing deletes its disk.'),
          {
            description:
              'If it names an earlier claim of this name, drop that uid, and the two bind again. If it is gone, create it again for the same disk.',
            warning: 'Leave a volume that names another claim as it is: that claim may be using it.',
            command: dropClaimUid(kubectl, volume),
          },
        ],
      }),
    };
  },
};
