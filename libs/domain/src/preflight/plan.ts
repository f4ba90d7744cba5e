import type { Anomaly, RemedyStep, UpstreamFault } from '../anomalies/anomaly.js';
import type { Kubectl } from '../anomalies/kubectl.js';
import type { Claim } from '../kubernetes/claim.js';
import type { VolumeClass } from '../kubernetes/classes.js';
import type { Kind } from '../kubernetes/objects.js';
import type { Pod } from '../kubernetes/pod.js';
import { driverOfClaim, type Volume } from '../kubernetes/volume.js';
import type { Coverage } from '../log/entry.js';
import type { Operation, OperationKind } from '../operations/operation.js';

export interface Wish {
  size?: string;
  volumeAttributesClass?: string;
}

/** How often a provider lets one disk be changed. */
export interface Budget {
  modifications: number;
  period: number;
  /** By default resizes and modifies share it. */
  only?: OperationKind;
}

/** By CSI driver. */
export type Budgets = Record<string, Budget>;

/** What the log knows that bears on changing one claim. */
export interface Plan {
  now: number;
  watermark: number | null;
  kubectl: Kubectl;
  budgets: Budgets;
  coverageOf: (kind: Kind, namespace: string | null) => Coverage['status'];
  claim: Claim;
  volume?: Volume;
  storageClass?: VolumeClass;
  /** The one that is wished for. */
  attributesClass?: VolumeClass;
  pods: Pod[];
  statefulSet?: string;
  openAnomalies: Anomaly[];
  /** The claim's own, newest first. */
  operations: Operation[];
  /** The latest of all claims of its class. */
  precedents: Record<OperationKind, Operation[]>;
}

export const OBSTACLE_CODES = [
  'not-bound',
  'shrink',
  'class-unset',
  'class-missing',
  'class-forbids-expansion',
  'claim-terminating',
  'stale-status',
  'operation-in-flight',
  'no-resizer',
  'attributes-classes-unsupported',
  'attributes-class-missing',
  'attributes-class-of-other-driver',
  'not-modifiable',
  'modification-budget',
] as const;

export interface Obstacle {
  code: (typeof OBSTACLE_CODES)[number];
  /** The API server rejects the request. Otherwise it accepts it, and then nothing happens, or not yet. */
  rejected: boolean;
  message: string;
  remedy: RemedyStep[];
  upstream?: UpstreamFault;
}

export const EXPECTATION_CODES = [
  'no-change',
  'already-met',
  'recovery',
  'needs-pod',
  'needs-detach',
  'needs-annotation',
  'statefulset',
] as const;

export interface Expectation {
  code: (typeof EXPECTATION_CODES)[number];
  message: string;
  steps: RemedyStep[];
}

export interface Forecast {
  obstacles: Obstacle[];
  expectations: Expectation[];
  notChecked: string[];
}

export const emptyForecast = (): Forecast => ({ obstacles: [], expectations: [], notChecked: [] });

export const driverOf = ({ volume, claim }: Plan): string | undefined => driverOfClaim(claim, volume);

/** The claim's operation of a kind that the controllers have not finished with, refused ones included. */
export function unfinished({ operations }: Plan, kind: OperationKind): Operation | undefined {
  const last = operations.find((operation) => operation.kind === kind);
  return last?.steps.some(({ type }) => type === 'done' || type === 'superseded' || type === 'cancelled')
    ? undefined
    : last;
}
