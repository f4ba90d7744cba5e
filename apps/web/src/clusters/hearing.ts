import { useCluster } from '../api/queries.js';
import type { Cluster } from '../api/types.js';
import { useNow } from '../ui/use-now.js';

/** A healthy watermark trails by up to two watches of 30 seconds. */
const TOLERABLE_LAG_SECONDS = 120;

export type Hearing = 'heard' | 'unheard' | 'starting' | 'recording' | 'retired';

export function hearingOf({ source, retiredAt, lagSeconds, lastError, status, watermark }: Cluster): Hearing {
  if (retiredAt) return 'retired';
  if (source === 'import') return 'recording';
  if (lastError || status === 'unwatched') return 'unheard';
  if (watermark === null) return 'starting';
  return (lagSeconds ?? 0) > TOLERABLE_LAG_SECONDS ? 'unheard' : 'heard';
}

/** The time up to which a cluster is known. An open step must not grow while nobody is watching. */
export function useKnownUntil(name: string): number {
  const now = useNow();
  const cluster = useCluster(name);
  return cluster?.watermark && hearingOf(cluster) !== 'heard' ? Date.parse(cluster.watermark) : now;
}
