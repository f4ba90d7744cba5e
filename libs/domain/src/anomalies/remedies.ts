import type { Claim, Condition } from '../kubernetes/claim.js';
import { driverOfClaim, type Volume } from '../kubernetes/volume.js';
import type { RemedyStep } from './anomaly.js';
import type { ClaimContext, User, VolumeContext } from './context.js';
import { listed, MAX_NAMED } from './evidence.js';
import type { Kubectl } from './kubectl.js';

// Steps that several rules share.

interface Named {
  namespace: string;
  name: string;
}

export const describeClaim = (
  kubectl: Kubectl,
  claim: Named,
  description = "Read the claim's status and Events.",
): RemedyStep => ({
  description,
  command: kubectl(claim.namespace, 'describe', `pvc/${claim.name}`),
});

export const describeVolume = (
  kubectl: Kubectl,
  name: string,
  description = "Read the volume's status and Events.",
): RemedyStep => ({
  description,
  command: kubectl(null, 'describe', `pv/${name}`),
});

const mergePatch = (kubectl: Kubectl, namespace: string | null, object: string, patch: object): string =>
  kubectl(namespace, 'patch', object, '--type=merge', '-p', JSON.stringify(patch));

export const patchClaim = (kubectl: Kubectl, claim: Named, patch: object): string =>
  mergePatch(kubectl, claim.namespace, `pvc/${claim.name}`, patch);

export const requestSize = (kubectl: Kubectl, claim: Named, storage: string): string =>
  patchClaim(kubectl, claim, { spec: { resources: { requests: { storage } } } });

export const retainVolume = (kubectl: Kubectl, name: string, description: string): RemedyStep => ({
  description,
  command: mergePatch(kubectl, null, `pv/${name}`, { spec: { persistentVolumeReclaimPolicy: 'Retain' } }),
});

/** The volume keeps the name of its claim, so no other claim can take it. */
export const dropClaimUid = (kubectl: Kubectl, name: string): string =>
  mergePatch(kubectl, null, `pv/${name}`, { spec: { claimRef: { uid: null, resourceVersion: null } } });

export const allowExpansion = (kubectl: Kubectl, className: string): string =>
  mergePatch(kubectl, null, `storageclass/${className}`, { allowVolumeExpansion: true });

export const nameTwins = (twins: string[] | 'many'): string =>
  twins === 'many' ? `more than ${MAX_NAMED} other volumes` : listed(twins);

/** What stands in for any advice to delete the disk, where another volume points to it too. */
export function keepSharedDisk({ volume, around }: VolumeContext): RemedyStep[] | undefined {
  const twins = around.twinsOf(volume);
  if (twins.length === 0) return undefined;
  const keep = `Leave ${diskOf(volume)} alone at the provider: it is also the disk of ${nameTwins(twins)}.`;
  return [
    volume.reclaimPolicy === 'Retain'
      ? { description: keep }
      : retainVolume(around.kubectl, volume.name, `${keep} Set this volume to Retain now, so that nothing deletes it.`),
  ];
}

/** The server refuses the patch if the claim has changed since the version that was diagnosed. */
export function clearStatus(
  kubectl: Kubectl,
  claim: Claim,
  statusField: string | undefined,
  conditions: Condition[],
): string {
  const patch = {
    metadata: claim.resourceVersion ? { resourceVersion: claim.resourceVersion } : undefined,
    status: {
      ...(statusField && { [statusField]: null }),
      conditions: conditions.length > 0 ? conditions.map(({ type }) => ({ type, $patch: 'delete' })) : undefined,
    },
  };
  return kubectl(claim.namespace, 'patch', `pvc/${claim.name}`, '--subresource=status', '-p', JSON.stringify(patch));
}

export function clearResizeStatus(kubectl: Kubectl, claim: Claim, conditions: Condition[]): RemedyStep {
  const field = claim.oldStatusField ? 'resizeStatus' : 'allocatedResourceStatuses';
  return {
    description:
      'Remove the left-over status (kubectl 1.24 or later). The volume is not touched, and the command is refused if the claim has changed meanwhile.',
    command: clearStatus(kubectl, claim, claim.resizeStatus && field, conditions),
  };
}

export const checkKubelets = (kubectl: Kubectl): RemedyStep => ({
  description:
    'Compare the kubelets with the control plane, and upgrade those that lack the fix, or it will happen again.',
  command: kubectl(null, 'get', 'nodes'),
});

export const driverOf = ({ volume, claim }: ClaimContext): string => driverOfClaim(claim, volume) ?? 'its driver';

export const findResizer = (context: ClaimContext, then: string): RemedyStep => ({
  description: `Find the csi-resizer container of ${driverOf(context)}, ${then}`,
  command: `${context.around.kubectl(null, 'get', 'pods', '-A', '-o', 'custom-columns=NAMESPACE:.metadata.namespace,POD:.metadata.name,PHASE:.status.phase,IMAGES:.spec.containers[*].image')} | grep -i resizer`,
});

export const describePod = (
  kubectl: Kubectl,
  namespace: string | null,
  name: string,
  description: string,
): RemedyStep => ({
  description,
  command: kubectl(namespace, 'describe', `pod/${name}`),
});

export const restartPods = (kubectl: Kubectl, claim: Named, users: User[], description: string): RemedyStep[] =>
  users.length === 0
    ? []
    : [
        {
          description,
          warning: 'This interrupts the workload, and a pod that no controller owns does not come back.',
          command: kubectl(claim.namespace, 'delete', ...users.slice(0, MAX_NAMED).map(({ name }) => `pod/${name}`)),
        },
      ];

export const diskOf = (volume: Volume): string => (volume.diskId ? `disk ${volume.diskId}` : 'its storage');

export const RESTORE_FROM_SNAPSHOT: RemedyStep = {
  description:
    'As a last resort, copy the data to a new claim, through a snapshot or a backup, and move the workload to it.',
  warning:
    'Keep the old volume, set to Retain, until the copy has been checked: deleting its claim can destroy the data.',
};

export const recreateStatefulSet = (kubectl: Kubectl, set: Named, size: string): RemedyStep => ({
  description: `Delete the set, leaving its pods running, and apply it again with ${size} in the template, which cannot be edited.`,
  warning:
    "Have the set's manifest at hand, and keep --cascade=orphan: without it the pods go, and under a Delete retention policy their data too.",
  command: kubectl(set.namespace, 'delete', `statefulset/${set.name}`, '--cascade=orphan'),
});
