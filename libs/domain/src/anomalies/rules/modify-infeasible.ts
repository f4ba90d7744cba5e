import { CLAIM } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { modifyEvidence } from '../evidence.js';
import { driverOf, patchClaim } from '../remedies.js';
import type { Rule } from '../rule.js';

export const modifyInfeasible: Rule<ClaimContext> = {
  name: 'modify-infeasible',
  severity: 'warning',
  grace: 2 * MINUTE,
  holdsWhen: 'The driver refused: by the status or by the error code in a condition or an Event',
  needs: [CLAIM, 'Event'],
  refines: 'modify-stalled',
  test(context) {
    const {
      claim,
      modify,
      around: { kubectl },
    } = context;
    const refusal = modify?.refusal;
    if (!modify || !refusal) return undefined;
    return {
      since: refusal.at,
      episode: modify.operation.id,
      explain: () => ({
        summary: `The change to class ${modify.target} was refused by ${driverOf(context)}. The volume keeps its attributes, and retries will not change that.`,
        evidence: modifyEvidence(claim, refusal),
        driverMessage: refusal.message,
        remedy: [
          {
            description:
              "Compare the class's parameters with what the driver accepts. They cannot be edited: create a corrected class, and name that in the claim.",
            command: kubectl(null, 'get', `volumeattributesclass/${modify.target}`, '-o', 'yaml'),
          },
          {
            description: claim.currentClass
              ? `Or go back to ${claim.currentClass}.`
              : 'Or take the request back (Kubernetes 1.34 or later).',
            command: patchClaim(kubectl, claim, { spec: { volumeAttributesClassName: claim.currentClass ?? null } }),
          },
        ],
      }),
    };
  },
};
