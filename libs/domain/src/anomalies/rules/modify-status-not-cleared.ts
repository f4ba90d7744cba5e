import { modifyConditions } from '../../kubernetes/claim.js';
import { CLAIM } from '../../kubernetes/objects.js';
import { DIALECTS } from '../../operations/reading.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { modifyEvidence, NONE } from '../evidence.js';
import { clearStatus, describeClaim } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';
import { MODIFY_STATUS_LEFT } from '../upstream.js';

export const modifyStatusNotCleared: Rule<ClaimContext> = {
  name: 'modify-status-not-cleared',
  severity: 'warning',
  grace: 5 * MINUTE,
  holdsWhen: 'The wanted class is current, yet `modifyVolumeStatus` or a modify condition remains',
  needs: [CLAIM],
  test(context) {
    if (!DIALECTS.modify.read(context.claim).leftOver) return undefined;
    return { since: context.history.leftOverSince.modify, explain: () => explain(context) };
  },
};

function explain({ claim, around: { kubectl } }: ClaimContext): Explanation {
  const conditions = modifyConditions(claim);
  const driverMessage = conditions.find(({ type }) => type === 'ModifyVolumeError')?.message;
  const { status, target } = claim.modifyStatus ?? {};
  if (status === 'InProgress' && target !== claim.currentClass) {
    return {
      summary: `The claim asks for its current class ${claim.currentClass ?? NONE} again, but its status still shows a change to ${target ?? NONE} in progress. The disk may have the settings of either.`,
      evidence: modifyEvidence(claim),
      driverMessage,
      remedy: [
        describeClaim(kubectl, claim, "See in the claim's Events why that change does not end."),
        { description: "Do not clear the status: it is how the resizer knows that the disk's settings are uncertain." },
      ],
    };
  }
  const isResizerFault = status === '';
  const state = isResizerFault
    ? `The change to class ${claim.currentClass ?? NONE} was reported complete`
    : 'No change of class is pending';
  return {
    summary: `${state}, but the modify status was never cleared. Whatever waits for it to vanish keeps waiting.`,
    evidence: modifyEvidence(claim),
    driverMessage,
    upstream: isResizerFault ? MODIFY_STATUS_LEFT : undefined,
    remedy: [
      describeClaim(kubectl, claim, "Check in the claim's Events that the resizer is no longer working on it."),
      {
        description:
          'Remove the left-over status (kubectl 1.24 or later). The volume is not touched, and the command is refused if the claim has changed meanwhile.',
        command: clearStatus(kubectl, claim, claim.modifyStatus && 'modifyVolumeStatus', conditions),
      },
      ...(isResizerFault
        ? [{ description: "Upgrade the driver's csi-resizer, or every modify will leave this behind." }]
        : []),
    ],
  };
}
