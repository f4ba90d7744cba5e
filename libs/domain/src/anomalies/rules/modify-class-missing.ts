import { ATTRIBUTES_CLASS, CLAIM } from '../../kubernetes/objects.js';
import { latest, MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { modifyEvidence } from '../evidence.js';
import { findResizer } from '../remedies.js';
import type { Rule } from '../rule.js';

export const modifyClassMissing: Rule<ClaimContext> = {
  name: 'modify-class-missing',
  severity: 'warning',
  grace: 5 * MINUTE,
  holdsWhen: 'The wanted VolumeAttributesClass does not exist',
  needs: [CLAIM],
  test(context) {
    const { claim, modify, around } = context;
    if (!modify) return undefined;
    const wanted = modify.operation.to;
    const lookup = around.classNamed(ATTRIBUTES_CLASS, wanted);
    // Where classes cannot be seen, the resizer's Pending says the same.
    if (lookup ? lookup.found : claim.modifyStatus?.status !== 'Pending') return undefined;
    const requestedAt = modify.requestedAt ?? modify.stageSince;
    return {
      since: latest(requestedAt, lookup && !lookup.found ? lookup.deletedAt : undefined),
      episode: modify.operation.id,
      explain: () => ({
        summary: `The claim asks for VolumeAttributesClass ${wanted}, which ${lookup ? 'does not exist' : 'the resizer reports as missing'}. The volume keeps its attributes.`,
        evidence: modifyEvidence(claim),
        driverMessage: modify.failure?.message,
        remedy: [
          {
            description: 'Look for a misspelling, and correct the name in the claim.',
            command: around.kubectl(null, 'get', 'volumeattributesclasses'),
          },
          findResizer(
            context,
            `and, if you create ${wanted} instead, restart its pod: it does not look again by itself.`,
          ),
        ],
      }),
    };
  },
};
