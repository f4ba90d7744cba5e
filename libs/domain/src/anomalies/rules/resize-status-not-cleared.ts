import { resizeConditions } from '../../kubernetes/claim.js';
import { CLAIM } from '../../kubernetes/objects.js';
import { exceeds } from '../../kubernetes/quantity.js';
import { DIALECTS, hasStaleNodeStatus } from '../../operations/reading.js';
import { MINUTE } from '../../time.js';
import type { RemedyStep } from '../anomaly.js';
import type { ClaimContext } from '../context.js';
import { listed, resizeEvidence } from '../evidence.js';
import { checkKubelets, clearResizeStatus, describeClaim } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';
import { NODE_STATUS_LEFT } from '../upstream.js';

export const resizeStatusNotCleared: Rule<ClaimContext> = {
  name: 'resize-status-not-cleared',
  severity: 'warning',
  grace: 5 * MINUTE,
  holdsWhen: 'The size is reached, yet a resize status or condition remains',
  needs: [CLAIM],
  test(context) {
    if (!DIALECTS.resize.read(context.claim).leftOver) return undefined;
    return { since: context.history.leftOverSince.resize, explain: () => explain(context) };
  },
};

function explain({ claim, around: { kubectl } }: ClaimContext): Explanation {
  const conditions = resizeConditions(claim);
  const remains = listed([...(claim.resizeStatus ? [claim.resizeStatus] : []), ...conditions.map(({ type }) => type)]);
  const isKubeletFault = hasStaleNodeStatus(claim);
  const owed =
    claim.resizeStatus?.startsWith('Node') &&
    claim.allocated &&
    claim.capacity &&
    exceeds(claim.allocated, claim.capacity)
      ? claim.allocated
      : undefined;
  const clear: RemedyStep = owed
    ? {
        description: `Do not clear the status: ${owed} is allocated, and without a status the kubelet would never grow the file system to it. Let a pod mount the claim.`,
      }
    : clearResizeStatus(kubectl, claim, conditions);
  return {
    summary: `The resize to ${claim.request} was reported complete, but ${remains} was never cleared.${isKubeletFault ? ' The next resize of this claim will be accepted and never start.' : ' Whatever waits for the resize to end keeps waiting.'}`,
    evidence: resizeEvidence(claim),
    upstream: isKubeletFault ? NODE_STATUS_LEFT : undefined,
    remedy: [isKubeletFault ? checkKubelets(kubectl) : describeClaim(kubectl, claim), clear],
  };
}
