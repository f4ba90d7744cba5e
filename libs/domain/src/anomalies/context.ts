import type { Claim } from '../kubernetes/claim.js';
import type { Kind } from '../kubernetes/objects.js';
import type { Pod } from '../kubernetes/pod.js';
import type { ClaimTemplate, StatefulSet } from '../kubernetes/stateful-set.js';
import type { Volume } from '../kubernetes/volume.js';
import type { EventTrack } from '../operations/event-track.js';
import type { ClaimHistory } from '../operations/history.js';
import type { OperationKind } from '../operations/operation.js';
import type { Streak } from '../operations/pace.js';
import type { Situation } from '../operations/situation.js';
import type { Kubectl } from './kubectl.js';

// What the rules may look at. A time is absent where the state was already so on first sight and nothing dates it.

/** The fields of a class that rules read. All are immutable, so editing a class makes no work for its claims. */
export interface ClassFacts {
  driver?: string;
  reclaimPolicy?: string;
  bindingMode?: string;
  replicated: boolean;
  expandSecret?: { name: string; namespace?: string };
  createdAt?: number;
}

/** A class that exists, one that is known not to, or undefined where its kind is not covered. */
export type ClassLookup = { found: ClassFacts } | { found?: undefined; deletedAt?: number } | undefined;

export interface Phases {
  phaseSince?: number;
  terminatingSince?: number;
}

/** A pod that names a claim. */
export interface User {
  name: string;
  node?: string;
  phase?: string;
  mounted?: true;
  gated?: true;
  readOnly?: true;
  createdAt?: number;
  runningSince?: number;
  /** The pod's own name for the volume, and whether it is the first of the pod's claims. */
  volume: string;
  first: boolean;
  events: EventTrack[];
}

export interface Surroundings {
  kubectl: Kubectl;
  covers(kind: Kind, namespace: string | null): boolean;
  classNamed(kind: Kind, name: string | undefined): ClassLookup;
  /** The other volumes with the same driver and handle. */
  twinsOf(volume: Volume): string[] | 'many';
  paceAround(kind: OperationKind, claim: Claim, requestedAt: number): Streak[];
}

export interface ClaimContext extends Phases {
  around: Surroundings;
  claim: Claim;
  history: ClaimHistory;
  volume?: Volume;
  /** The claim's own Events, and the resize failures that its pods report about its volume. */
  events: EventTrack[];
  /** Each with only those of its Events that concern this claim. */
  users: User[];
  unusedSince?: number;
  resize?: Situation;
  modify?: Situation;
}

export interface VolumeContext extends Phases {
  around: Surroundings;
  volume: Volume;
  /** The claim that is bound to it, and whether the log shows that it was deleted. */
  claim?: Claim;
  claimGone: boolean;
  events: EventTrack[];
  wasRetained: boolean;
  /** The StatefulSet of its claim, if other volumes of the same template are retained. */
  retainingSet?: string;
}

export interface PodContext {
  around: Surroundings;
  pod: Pod;
  mounts: { claim: Claim; volume: Volume }[];
}

export interface SetContext {
  around: Surroundings;
  set: StatefulSet;
  templates: { template: ClaimTemplate; members: { claim: Claim; activeAt?: number }[] }[];
}
