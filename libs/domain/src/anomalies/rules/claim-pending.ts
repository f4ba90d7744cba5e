import { CLAIM, STORAGE_CLASS } from '../../kubernetes/objects.js';
import { latestWarning } from '../../operations/event-track.js';
import { earliest, latest, MINUTE } from '../../time.js';
import type { RemedyStep } from '../anomaly.js';
import type { ClaimContext } from '../context.js';
import { fields, NONE } from '../evidence.js';
import { describeClaim, describePod, describeVolume } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';

export const claimPending: Rule<ClaimContext> = {
  name: 'claim-pending',
  severity: 'warning',
  grace: 10 * MINUTE,
  holdsWhen: 'Unbound, and not merely waiting for its first consumer',
  needs: [CLAIM, STORAGE_CLASS],
  test(context) {
    const { claim, events, phaseSince, around } = context;
    if (claim.phase !== 'Pending') return undefined;
    const consumers = context.users.filter(({ phase, gated }) => phase !== 'Succeeded' && phase !== 'Failed' && !gated);
    const asked = events.filter(({ reason }) => reason === 'ExternalProvisioning' || reason === 'ProvisioningFailed');
    const lookup = around.classNamed(STORAGE_CLASS, claim.storageClass);
    // Without its class, only the signs of provisioning tell a claim that is stuck from one that is waiting.
    const isDeferred = lookup
      ? lookup.found?.bindingMode === 'WaitForFirstConsumer'
      : claim.storageClass !== undefined &&
        (claim.selectedNode !== undefined || (claim.provisioner === undefined && asked.length === 0));
    if (!isDeferred) return { since: phaseSince, explain: () => explain(context) };
    if (claim.selectedNode === undefined && consumers.length === 0) return undefined;
    const wantedSince = earliest(
      ...consumers.map(({ createdAt }) => createdAt),
      ...asked.map(({ firstAt }) => firstAt),
    );
    return { since: wantedSince && latest(wantedSince, phaseSince), explain: () => explain(context) };
  },
};

function explain({ claim, events, users, around }: ClaimContext): Explanation {
  const lookup = around.classNamed(STORAGE_CLASS, claim.storageClass);
  const provisioner = claim.provisioner ?? lookup?.found?.driver;
  const [user] = users;
  const isUnscheduled =
    user && lookup?.found?.bindingMode === 'WaitForFirstConsumer' && claim.selectedNode === undefined;
  const [why, step] = ((): [string, RemedyStep] => {
    const classes = around.kubectl(null, 'get', 'storageclasses');
    if (claim.volumeName)
      return [
        `it is not bound to ${claim.volumeName}, which it names`,
        describeVolume(
          around.kubectl,
          claim.volumeName,
          'Check that the volume exists, is free, and matches in class, size and access mode.',
        ),
      ];
    if (!claim.storageClass)
      return [
        'it names no class, and no free volume matches it',
        { description: 'Mark a class as the default, or create a volume for it.', command: classes },
      ];
    if (lookup && !lookup.found)
      return [
        `class ${claim.storageClass} does not exist`,
        { description: 'Create the class, or make the claim again with one that exists.', command: classes },
      ];
    if (isUnscheduled)
      return [
        `its pod ${user.name} has not been given a node`,
        describePod(around.kubectl, claim.namespace, user.name, "Read the scheduler's reason."),
      ];
    return [
      `${provisioner ?? 'its provisioner'} has not made a volume for it`,
      {
        description:
          'Check that the driver is installed and that its controller runs, and read the log of its csi-provisioner.',
        command: around.kubectl(null, 'get', 'csidrivers'),
      },
    ];
  })();
  return {
    summary: `The claim is Pending: ${why}.`,
    evidence: fields({
      'status.phase': claim.phase,
      'spec.storageClassName': claim.storageClass ?? NONE,
      'volume.kubernetes.io/selected-node': claim.selectedNode,
      'waiting pod': user?.name,
    }),
    driverMessage: latestWarning(events)?.message,
    remedy: [describeClaim(around.kubectl, claim), step],
  };
}
