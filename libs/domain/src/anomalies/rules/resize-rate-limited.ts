import { CLAIM } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { resizeEvidence } from '../evidence.js';
import { describeClaim } from '../remedies.js';
import type { Rule } from '../rule.js';

export const resizeRateLimited: Rule<ClaimContext> = {
  name: 'resize-rate-limited',
  severity: 'warning',
  grace: 5 * MINUTE,
  holdsWhen: "The provider's limit on modifications is reached",
  needs: [CLAIM, 'Event'],
  refines: 'resize-stalled',
  test(context) {
    const { claim, resize, around } = context;
    if (resize?.cause !== 'rate-limit') return undefined;
    return {
      since: resize.causeSince,
      explain: () => ({
        summary: `The resize from ${claim.capacity} to ${claim.request} is held back by the provider's limit on how often a disk may be changed.`,
        evidence: resizeEvidence(claim, resize.failure),
        driverMessage: resize.failure?.message,
        remedy: [
          describeClaim(around.kubectl, claim, "Read in the driver's message when the next change is allowed."),
          {
            description: 'Wait: the resizer retries by itself. Meanwhile free space on the volume if it is filling up.',
          },
          { description: 'Grow in fewer, larger steps. Changes of attributes class count against the same limit.' },
        ],
      }),
    };
  },
};
