import type { Anomaly } from '../anomalies/anomaly.js';
import type { Claim } from '../kubernetes/claim.js';
import type { VolumeClass } from '../kubernetes/classes.js';
import type { StorageEvent } from '../kubernetes/event.js';
import type { ObjectRef } from '../kubernetes/objects.js';
import type { Pod } from '../kubernetes/pod.js';
import type { StatefulSet } from '../kubernetes/stateful-set.js';
import type { Volume } from '../kubernetes/volume.js';
import type { Operation } from '../operations/operation.js';

/** `inferred`: it was absent from a fresh list. `replaced`: another cluster took the name. */
export type Ending = 'deleted' | 'inferred' | 'replaced';

/** An object's latest version and the stretch of the log that holds its life. */
export interface Tracked<View> {
  view: View;
  firstSeq: number;
  firstSeenAt: number;
  lastSeq: number;
  lastSeenAt: number;
  goneAt?: number;
  ending?: Ending;
}

export interface EventFact {
  event: StorageEvent;
  seq: number;
  observedAt: number;
}

/** An anomaly, with what scopes and filters need to know of the claim that it is about (for a set or pod, the first). */
export interface AnomalyFact {
  anomaly: Anomaly;
  namespace: string | null;
  claimUid: string | null;
  labels: Record<string, string>;
  storageClass: string | null;
}

/** An anomaly that opened or resolved. One that did both within a batch gives both. */
export interface Transition extends AnomalyFact {
  change: 'opened' | 'resolved';
}

/** An entry that the fold could not understand. It stays in the log. */
export interface Problem {
  seq: number;
  observedAt: number;
  subject: ObjectRef;
  message: string;
}

/** What a stretch of the log concludes. Within each map, a later fact about the same thing replaces an earlier one. */
export class Facts {
  readonly claims = new Map<string, Tracked<Claim>>();
  readonly volumes = new Map<string, Tracked<Volume>>();
  readonly classes = new Map<string, Tracked<VolumeClass>>();
  readonly statefulSets = new Map<string, Tracked<StatefulSet>>();
  readonly pods = new Map<string, Tracked<Pod>>();
  readonly events = new Map<string, EventFact>();
  readonly operations = new Map<string, Operation>();
  readonly anomalies = new Map<string, AnomalyFact>();
  readonly transitions: Transition[] = [];
  /** The keys of shared slots that changed: the subjects that read them need a visit. */
  readonly sweeps = new Set<string>();
  readonly problems: Problem[] = [];
}
