import { VOLUME } from '../../kubernetes/objects.js';
import { latestWarning } from '../../operations/event-track.js';
import { MINUTE } from '../../time.js';
import type { VolumeContext } from '../context.js';
import { fields } from '../evidence.js';
import { describeVolume, diskOf, dropClaimUid, keepSharedDisk, retainVolume } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';

export const volumeReleased: Rule<VolumeContext> = {
  name: 'volume-released',
  severity: 'info',
  grace: 10 * MINUTE,
  holdsWhen: 'Released and kept, so it still costs money (warning, where the policy is `Delete`)',
  needs: [VOLUME],
  test(context) {
    const { volume, phaseSince } = context;
    if (volume.phase !== 'Released') return undefined;
    const shouldBeGone = volume.reclaimPolicy === 'Delete';
    return {
      since: phaseSince,
      episode: volume.reclaimPolicy,
      severity: shouldBeGone ? 'warning' : undefined,
      explain: () => explain(context, shouldBeGone),
    };
  },
};

function explain(context: VolumeContext, shouldBeGone: boolean): Explanation {
  const {
    volume,
    events,
    around: { kubectl },
  } = context;
  const keep = keepSharedDisk(context);
  const evidence = fields({
    'status.phase': volume.phase,
    'spec.persistentVolumeReclaimPolicy': volume.reclaimPolicy,
    'spec.capacity.storage': volume.capacity,
    disk: volume.diskId,
  });
  if (shouldBeGone) {
    return {
      summary: `The volume's claim is gone and its policy is Delete, but ${volume.driver ?? 'its driver'} has not deleted it. It still costs money.`,
      evidence,
      driverMessage: latestWarning(events)?.message,
      remedy: [
        describeVolume(kubectl, volume.name),
        ...(keep ?? [
          retainVolume(
            kubectl,
            volume.name,
            'If the data is still wanted, set the volume to Retain now, before a retry succeeds.',
          ),
          {
            description: `Otherwise remove what holds ${diskOf(volume)} at the provider, such as an attachment or a snapshot.`,
            warning: 'The next retry then destroys the data.',
          },
        ]),
      ],
    };
  }
  return {
    summary: "The volume's claim is gone, and the volume is kept. It still costs money, and no claim can bind to it.",
    evidence,
    remedy: [
      describeVolume(kubectl, volume.name, 'See whose it was, and decide whether the data is still wanted.'),
      {
        description:
          'To use it again, drop the uid of the old claim. A new claim of the same name can then bind to it.',
        command: dropClaimUid(kubectl, volume.name),
      },
      ...(keep ?? [
        {
          description: `To be rid of it, delete the volume, and then ${diskOf(volume)} at the provider.`,
          warning: 'Deleting the disk destroys the data for good.',
          command: kubectl(null, 'delete', `pv/${volume.name}`),
        },
      ]),
    ],
  };
}
