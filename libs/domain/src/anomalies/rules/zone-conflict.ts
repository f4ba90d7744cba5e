import { CLAIM, VOLUME } from '../../kubernetes/objects.js';
import { latest, MINUTE } from '../../time.js';
import type { PodContext } from '../context.js';
import { listed } from '../evidence.js';
import { describePod } from '../remedies.js';
import type { Rule } from '../rule.js';

export const zoneConflict: Rule<PodContext> = {
  name: 'zone-conflict',
  severity: 'critical',
  grace: 2 * MINUTE,
  holdsWhen: "One pod's volumes share no zone",
  needs: ['Pod', CLAIM, VOLUME],
  test(context) {
    const { pod, around } = context;
    const mounts = context.mounts.filter(({ volume }) => volume.topology.zones.length > 0);
    const [first] = mounts;
    // A pod that has found a node is in no conflict, whatever its drivers call their zones.
    if (!first || pod.node || (pod.phase ?? 'Pending') !== 'Pending') return undefined;
    const isShared = (zone: string): boolean => mounts.every(({ volume }) => volume.topology.zones.includes(zone));
    if (first.volume.topology.zones.some(isShared)) return undefined;
    return {
      since: pod.createdAt && latest(pod.createdAt, ...mounts.map(({ volume }) => volume.createdAt)),
      explain: () => ({
        summary: `The pod can never be scheduled: the volumes of ${listed(mounts.map(({ claim }) => claim.name))} share no zone.`,
        evidence: mounts.map(({ claim, volume }) => ({
          field: `zones of ${claim.name}`,
          value: volume.topology.zones.join(', '),
        })),
        remedy: [
          describePod(
            around.kubectl,
            pod.namespace,
            pod.name,
            "Confirm the scheduler's volume node affinity conflict.",
          ),
          {
            description:
              'Use a class with volumeBindingMode: WaitForFirstConsumer, so that the volumes of a pod are made in one zone.',
          },
          {
            description: "Make one of the claims again in the other's zone, from a snapshot if it holds data.",
            warning: 'Deleting a claim destroys its data, unless its volume is set to Retain first.',
          },
        ],
      }),
    };
  },
};
