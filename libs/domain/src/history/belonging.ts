import type { Anomaly } from '../anomalies/anomaly.js';
import type { EventFact } from '../fold/facts.js';
import { claimKey, type Claim } from '../kubernetes/claim.js';
import { uidFits } from '../kubernetes/metadata.js';
import { CLAIM, VOLUME } from '../kubernetes/objects.js';
import type { Pod } from '../kubernetes/pod.js';
import type { Volume } from '../kubernetes/volume.js';
import { SECOND } from '../time.js';
import { namesClaim } from './related-moments.js';

// Events and anomalies are found by name, and a name may have been another claim's, or a volume another claim's too.

/** Some claims of one name, and the time from the first one's creation to the last one's end. */
export interface Tenure {
  claims: readonly Claim[];
  from: number;
  to: number;
}

export interface Surroundings {
  volumes: readonly Volume[];
  pods: readonly Pod[];
  /** When a volume was last taken over from another claim. */
  takenOverAt?: number;
}

export function eventBelongs(
  { event, observedAt }: EventFact,
  { claims, from, to }: Tenure,
  around: Surroundings,
): boolean {
  const { about } = event;
  if (about.kind === CLAIM) return claims.some(({ uid }) => uidFits(about.uid, uid));
  // An Event's time is cut to the second.
  const at = event.firstAt ?? observedAt;
  if (at + SECOND <= from) return false;
  if (about.kind === VOLUME) {
    if (at + SECOND <= (around.takenOverAt ?? 0)) return false;
    if (around.volumes.some((volume) => claims.some((claim) => namesClaim(volume, claim)))) return true;
    return Number.isFinite(to) && at <= to && claims.some(({ phase }) => phase === 'Bound');
  }
  if (at > to || about.namespace !== claims[0]?.namespace) return false;
  return event.volumeName !== undefined || around.pods.some(({ uid }) => uidFits(about.uid, uid));
}

export function anomalyBelongs({ subject, openedAt, resolvedAt }: Anomaly, { claims, from, to }: Tenure): boolean {
  const ofName = claims.some((claim) => claimKey(claim) === claimKey(subject));
  if (subject.kind === CLAIM && ofName) return claims.some(({ uid }) => uid === subject.uid);
  if (resolvedAt !== null && Date.parse(resolvedAt) < from) return false;
  // What a volume does after its claim has gone, such as lying released, belongs to that claim's story.
  if (subject.kind === VOLUME) return claims.some(({ volumeName }) => volumeName === subject.name);
  return Date.parse(openedAt) <= to;
}
