import { CLAIM } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields, listed, resizeEvidence } from '../evidence.js';
import { describeClaim, driverOf } from '../remedies.js';
import type { Rule } from '../rule.js';

export const resizeAwaitingDetach: Rule<ClaimContext> = {
  name: 'resize-awaiting-detach',
  severity: 'warning',
  grace: 5 * MINUTE,
  holdsWhen: 'The driver expands only detached volumes, and this one is in use',
  needs: [CLAIM, 'Event'],
  refines: 'resize-stalled',
  test(context) {
    const { claim, resize, around, unusedSince } = context;
    if (resize?.cause !== 'detach') return undefined;
    const users = context.users.filter(({ phase }) => phase !== 'Succeeded' && phase !== 'Failed');
    // Once the last pod has gone the next retry should succeed, unless the driver still finds the volume attached.
    if (users.length === 0 && (unusedSince ?? 0) > (resize.failure?.lastAt ?? 0)) return undefined;
    return {
      since: resize.causeSince,
      explain: () => ({
        summary: `The resize from ${claim.capacity} to ${claim.request} waits for the volume to be detached: ${driverOf(context)} will not expand it while it is in use.`,
        evidence: [
          ...resizeEvidence(claim, resize.failure),
          ...fields({ 'used by': listed(users.map(({ name }) => name)) || undefined }),
        ],
        driverMessage: resize.failure?.message,
        remedy: [
          describeClaim(around.kubectl, claim, 'See under "Used By" which pods hold the volume.'),
          {
            description:
              'Scale their workload to zero, wait until the claim shows FileSystemResizePending or its new capacity, and scale it up again. Only deleting a pod is too quick: its replacement attaches the volume first.',
            warning: 'The workload is down meanwhile.',
          },
        ],
      }),
    };
  },
};
