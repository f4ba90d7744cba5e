import { CLAIM } from '../../kubernetes/objects.js';
import { latestWarning } from '../../operations/event-track.js';
import { latest, MINUTE } from '../../time.js';
import type { RemedyStep } from '../anomaly.js';
import type { ClaimContext, VolumeContext } from '../context.js';
import { fields, listed, MAX_NAMED, NONE } from '../evidence.js';
import { describeClaim, describeVolume, diskOf, retainVolume } from '../remedies.js';
import type { Explanation, Rule, RuleInfo } from '../rule.js';

const deletionStuck: RuleInfo = {
  name: 'deletion-stuck',
  severity: 'warning',
  grace: 10 * MINUTE,
  holdsWhen: 'A claim or volume is terminating, and a finalizer or a pod holds it',
  needs: [CLAIM],
};

const finalizersOf = ({ finalizers }: { finalizers: string[] }): string =>
  finalizers.length > 0 ? `finalizer ${listed(finalizers)}` : 'a finalizer';

export const claimDeletionStuck: Rule<ClaimContext> = {
  ...deletionStuck,
  test: (context) =>
    context.claim.deletionRequestedAt === undefined
      ? undefined
      : { since: context.terminatingSince, explain: () => explainClaim(context) },
};

export const volumeDeletionStuck: Rule<VolumeContext> = {
  ...deletionStuck,
  // A bound one waits for its claim, whose own anomaly says why.
  test: (context) =>
    context.volume.deletionRequestedAt === undefined || context.volume.phase === 'Bound'
      ? undefined
      : { since: latest(context.terminatingSince, context.phaseSince), explain: () => explainVolume(context) },
};

function explainClaim({ claim, volume, users, around: { kubectl } }: ClaimContext): Explanation {
  const holders = users.filter(({ node }) => node !== undefined);
  const names = listed(holders.map(({ name }) => name));
  const keep =
    claim.volumeName && volume?.reclaimPolicy !== 'Retain'
      ? [
          retainVolume(
            kubectl,
            claim.volumeName,
            'If the data is still wanted, set the volume to Retain first. A deletion cannot be called off.',
          ),
        ]
      : [];
  const release: RemedyStep = names
    ? {
        description: 'Delete the pods that use it, and the claim goes.',
        command: kubectl(claim.namespace, 'delete', ...holders.slice(0, MAX_NAMED).map(({ name }) => `pod/${name}`)),
      }
    : {
        description:
          'Repair the controller that owns the finalizer. Remove a finalizer by hand only if its controller is gone for good.',
      };
  return {
    summary: `The claim was deleted, but ${names ? `pod ${names} still uses it, so ` : ''}${finalizersOf(claim)} holds it.`,
    evidence: fields({
      'metadata.finalizers': claim.finalizers.join(', ') || NONE,
      'used by': names || undefined,
      "the volume's reclaim policy": volume?.reclaimPolicy,
    }),
    remedy: [
      describeClaim(kubectl, claim, 'See the finalizers, and under "Used By" the pods that hold it.'),
      ...keep,
      { ...release, warning: 'Once the claim is gone, a volume whose policy is Delete is destroyed with its data.' },
    ],
  };
}

const explainVolume = ({ volume, events, around: { kubectl } }: VolumeContext): Explanation => ({
  summary: `The volume was deleted, but ${finalizersOf(volume)} holds it.`,
  evidence: fields({ 'metadata.finalizers': volume.finalizers.join(', ') || NONE, 'status.phase': volume.phase }),
  driverMessage: latestWarning(events)?.message,
  remedy: [
    describeVolume(kubectl, volume.name),
    { description: 'See whether it is still attached to a node.', command: kubectl(null, 'get', 'volumeattachments') },
    {
      description: `Repair the controller of ${volume.driver ?? 'its driver'}. Remove a finalizer by hand only if that is gone for good.`,
      warning: `A repaired controller destroys the data of a Delete volume; removing the finalizer leaves ${diskOf(volume)} behind, unrecorded.`,
    },
  ],
});
