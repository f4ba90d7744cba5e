import { VOLUME } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { VolumeContext } from '../context.js';
import { fields, NONE } from '../evidence.js';
import { retainVolume } from '../remedies.js';
import type { Rule } from '../rule.js';

export const volumeDeletedWhileBound: Rule<VolumeContext> = {
  name: 'volume-deleted-while-bound',
  severity: 'critical',
  grace: 2 * MINUTE,
  holdsWhen: 'A volume is marked for deletion under a live claim',
  needs: [VOLUME],
  test(context) {
    const {
      volume,
      claim,
      claimGone,
      terminatingSince,
      around: { kubectl },
    } = context;
    if (volume.deletionRequestedAt === undefined || volume.phase !== 'Bound') return undefined;
    if (claimGone || claim?.deletionRequestedAt !== undefined) return undefined;
    return {
      since: terminatingSince,
      explain: () => ({
        summary: `The volume is marked for deletion while claim ${volume.claimRef?.name ?? NONE} is bound to it. It stays only as long as that claim does, and cannot be attached to another node.`,
        evidence: fields({
          'metadata.deletionTimestamp': 'set',
          'status.phase': volume.phase,
          'metadata.finalizers': volume.finalizers.join(', ') || NONE,
          'spec.persistentVolumeReclaimPolicy': volume.reclaimPolicy,
        }),
        remedy: [
          {
            description: 'Keep a copy of the volume, and leave its claim and its finalizers alone.',
            command: kubectl(null, 'get', `pv/${volume.name}`, '-o', 'yaml'),
          },
          ...(volume.reclaimPolicy === 'Retain'
            ? []
            : [retainVolume(kubectl, volume.name, 'Set it to Retain, so that the disk outlives it.')]),
          {
            description:
              'A deletion cannot be called off. In a planned stop, delete the claim, and create volume and claim again from their copies.',
            warning: 'Take a backup first: unless the policy is Retain, deleting the claim destroys the data.',
          },
        ],
      }),
    };
  },
};
