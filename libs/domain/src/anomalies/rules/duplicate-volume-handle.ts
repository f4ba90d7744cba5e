import { VOLUME } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { VolumeContext } from '../context.js';
import { fields } from '../evidence.js';
import { nameTwins, retainVolume } from '../remedies.js';
import type { Rule } from '../rule.js';

export const duplicateVolumeHandle: Rule<VolumeContext> = {
  name: 'duplicate-volume-handle',
  severity: 'critical',
  grace: 5 * MINUTE,
  holdsWhen: 'Two volumes have the same driver and handle',
  needs: [VOLUME],
  test(context) {
    const { volume, around } = context;
    const twins = around.twinsOf(volume);
    if (twins.length === 0) return undefined;
    const others = nameTwins(twins);
    return {
      explain: () => ({
        summary: `The volume has the same driver and handle as ${others}. A pod that mounts both hangs, and deleting one may destroy the other's data.`,
        evidence: fields({
          [volume.inTreePlugin ? 'driver' : 'spec.csi.driver']: volume.driver,
          [volume.inTreePlugin ? 'disk' : 'spec.csi.volumeHandle']: volume.diskId,
          'also in': others,
        }),
        remedy: [
          {
            description: 'Compare them.',
            command: around.kubectl(
              null,
              'get',
              ...(twins === 'many' ? ['pv'] : [volume.name, ...twins].map((name) => `pv/${name}`)),
              '-o',
              'custom-columns=NAME:.metadata.name,HANDLE:.spec.csi.volumeHandle,POLICY:.spec.persistentVolumeReclaimPolicy,PHASE:.status.phase',
            ),
          },
          ...(volume.reclaimPolicy === 'Retain'
            ? []
            : [retainVolume(around.kubectl, volume.name, 'Set this volume to Retain, and the others too.')]),
          {
            description:
              'Remove the one that is not needed, or make it again with a handle of its own. Drivers for file shares usually allow a suffix.',
            warning: 'Delete none of them before all are Retain.',
          },
        ],
      }),
    };
  },
};
