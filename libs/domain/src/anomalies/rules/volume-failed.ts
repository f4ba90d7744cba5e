import { VOLUME } from '../../kubernetes/objects.js';
import { latestWarning } from '../../operations/event-track.js';
import { MINUTE } from '../../time.js';
import type { VolumeContext } from '../context.js';
import { fields } from '../evidence.js';
import { describeVolume, diskOf, keepSharedDisk, retainVolume } from '../remedies.js';
import type { Rule } from '../rule.js';

export const volumeFailed: Rule<VolumeContext> = {
  name: 'volume-failed',
  severity: 'critical',
  grace: 2 * MINUTE,
  holdsWhen: 'The volume is in phase `Failed`',
  needs: [VOLUME],
  test(context) {
    const { volume, events, phaseSince, around } = context;
    if (volume.phase !== 'Failed') return undefined;
    return {
      since: phaseSince,
      explain: () => ({
        summary: `The volume is Failed: Kubernetes could not reclaim it after its claim was deleted, and ${diskOf(volume)} may still exist.`,
        evidence: fields({ 'status.phase': volume.phase, 'spec.persistentVolumeReclaimPolicy': volume.reclaimPolicy }),
        driverMessage: volume.message ?? latestWarning(events)?.message,
        remedy: [
          describeVolume(around.kubectl, volume.name),
          ...(keepSharedDisk(context) ?? [
            retainVolume(around.kubectl, volume.name, 'If the data is still wanted, set the volume to Retain.'),
            {
              description: 'Otherwise delete the disk at the provider, and then the volume.',
              warning: 'Deleting the disk destroys the data for good.',
              command: around.kubectl(null, 'delete', `pv/${volume.name}`),
            },
          ]),
        ],
      }),
    };
  },
};
