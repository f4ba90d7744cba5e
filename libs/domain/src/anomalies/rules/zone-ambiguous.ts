import { STORAGE_CLASS, VOLUME } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { VolumeContext } from '../context.js';
import { fields, listed, NONE } from '../evidence.js';
import { describeVolume, diskOf } from '../remedies.js';
import type { Rule } from '../rule.js';
import { ZONE_UNKNOWN } from '../upstream.js';

export const zoneAmbiguous: Rule<VolumeContext> = {
  name: 'zone-ambiguous',
  severity: 'info',
  grace: 2 * MINUTE,
  holdsWhen: 'Node affinity lists several zones, and nothing says where the volume is',
  needs: [VOLUME],
  test(context) {
    const { volume, around } = context;
    const { zones, hosts, labelled } = volume.topology;
    if (zones.length < 2 || hosts.length === 1 || labelled || volume.replicated) return undefined;
    if (around.classNamed(STORAGE_CLASS, volume.storageClass)?.found?.replicated) return undefined;
    return {
      since: volume.createdAt,
      explain: () => ({
        summary: `The volume is accessible from zones ${listed(zones)}, and nothing in the API says which of them it is in. Nothing malfunctions, but you cannot tell which zone's outage would take it down.`,
        evidence: fields({ 'spec.nodeAffinity': zones.join(', '), 'topology.kubernetes.io/zone label': NONE }),
        upstream: ZONE_UNKNOWN,
        remedy: [
          describeVolume(around.kubectl, volume.name, `Ask the provider where ${diskOf(volume)} is.`),
          {
            description:
              'Note the answer in an annotation. A topology.kubernetes.io/zone label would end this finding, but it also confines pods to that zone.',
          },
        ],
      }),
    };
  },
};
