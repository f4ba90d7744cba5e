import type { VolumeClass } from './classes.js';
import { asksForReplication, type Volume } from './volume.js';

export interface Location {
  zones: string[];
  regions: string[];
  hosts: string[];
  /** True: the volume is there. False: it is accessible from there, or nothing is known, and the provider must be asked. */
  exact: boolean;
}

export function locate(volume: Volume, storageClass?: Pick<VolumeClass, 'parameters'>): Location {
  const { zones, regions, hosts, labelled } = volume.topology;
  const inEveryZone = volume.replicated || asksForReplication(storageClass?.parameters ?? {});
  const exact = hosts.length === 1 || zones.length === 1 || (zones.length > 1 && (labelled || inEveryZone));
  return { zones, regions, hosts, exact };
}
