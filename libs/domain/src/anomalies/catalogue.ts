import type { RuleName } from './anomaly.js';
import type { ClaimContext, PodContext, SetContext, VolumeContext } from './context.js';
import type { RuleChains, RuleInfo } from './rule.js';
import { capacityMismatch } from './rules/capacity-mismatch.js';
import { claimLost } from './rules/claim-lost.js';
import { claimPending } from './rules/claim-pending.js';
import { claimDeletionStuck, volumeDeletionStuck } from './rules/deletion-stuck.js';
import { duplicateVolumeHandle } from './rules/duplicate-volume-handle.js';
import { expandSecretMissing } from './rules/expand-secret-missing.js';
import { modifyClassMissing } from './rules/modify-class-missing.js';
import { modifyInfeasible } from './rules/modify-infeasible.js';
import { modifyNotStarted } from './rules/modify-not-started.js';
import { modifyStalled } from './rules/modify-stalled.js';
import { modifyStatusNotCleared } from './rules/modify-status-not-cleared.js';
import { reclaimPolicyDrift } from './rules/reclaim-policy-drift.js';
import { resizeAwaitingDetach } from './rules/resize-awaiting-detach.js';
import { resizeAwaitingPod } from './rules/resize-awaiting-pod.js';
import { resizeBlockedByStaleStatus } from './rules/resize-blocked-by-stale-status.js';
import { resizeInfeasible } from './rules/resize-infeasible.js';
import { resizeNotStarted } from './rules/resize-not-started.js';
import { resizeRateLimited } from './rules/resize-rate-limited.js';
import { resizeRequestRunaway } from './rules/resize-request-runaway.js';
import { resizeStalled } from './rules/resize-stalled.js';
import { resizeStatusNotCleared } from './rules/resize-status-not-cleared.js';
import { resizerAnnotationMissing } from './rules/resizer-annotation-missing.js';
import { statefulsetSizeDrift } from './rules/statefulset-size-drift.js';
import { storageClassMissing } from './rules/storage-class-missing.js';
import { storageClassReplaced } from './rules/storage-class-replaced.js';
import { volumeDeletedWhileBound } from './rules/volume-deleted-while-bound.js';
import { volumeFailed } from './rules/volume-failed.js';
import { volumeNotMounting } from './rules/volume-not-mounting.js';
import { volumeReleased } from './rules/volume-released.js';
import { zoneAmbiguous } from './rules/zone-ambiguous.js';
import { zoneConflict } from './rules/zone-conflict.js';

export const CLAIM_RULES: RuleChains<ClaimContext> = [
  [
    resizeBlockedByStaleStatus,
    resizeRateLimited,
    expandSecretMissing,
    resizeAwaitingDetach,
    resizeInfeasible,
    resizerAnnotationMissing,
    resizeNotStarted,
    resizeAwaitingPod,
    resizeStalled,
    resizeStatusNotCleared,
    capacityMismatch,
  ],
  [modifyClassMissing, modifyInfeasible, modifyStalled, modifyNotStarted, modifyStatusNotCleared],
  [claimDeletionStuck, claimLost, claimPending, volumeNotMounting],
  [storageClassMissing],
  [resizeRequestRunaway],
];

export const VOLUME_RULES: RuleChains<VolumeContext> = [
  [volumeFailed, volumeDeletedWhileBound, volumeDeletionStuck, volumeReleased, reclaimPolicyDrift],
  [duplicateVolumeHandle],
  [storageClassReplaced],
  [zoneAmbiguous],
];

export const POD_RULES: RuleChains<PodContext> = [[zoneConflict]];

export const SET_RULES: RuleChains<SetContext> = [[statefulsetSizeDrift]];

export const RULES = Object.fromEntries(
  [...CLAIM_RULES, ...VOLUME_RULES, ...POD_RULES, ...SET_RULES]
    .flat()
    .map((rule): [RuleName, RuleInfo] => [rule.name, rule]),
) as Record<RuleName, RuleInfo>;
