import type { Lane, OperationKind } from './operation.js';
import type { Stage } from './reading.js';

/** Where the log shows something. `at` is absent where it was already so on first sight, and nothing dates it. */
export interface Mark {
  at?: number;
  seq: number;
  resourceVersion: string | null;
  tool: string | null;
}

export interface Failure extends Mark {
  lane: Lane;
  code?: string;
  message: string;
  refusal: boolean;
  count: number;
  /** By the cluster's clock, so that which failure is the latest does not depend on which was seen first. */
  lastAt?: number;
}

/**
 * The controllers' work on one target. That is not always the one requested: when a request changes in mid-flight,
 * they finish the earlier target first.
 */
export interface Attempt {
  target: string;
  /** Only ever forward: a retry that goes back a stage is no progress. */
  stages: (Mark & { stage: Stage })[];
  /** Those that the claim itself showed. Events add theirs when an operation is described. */
  failures: Failure[];
  /** The period, by the cluster's clock, whose Events belong to this attempt. */
  eventsFrom?: number;
  eventsTo?: number;
  /** On first sight: refusals in older Events may have been of another target. */
  refusalsFrom?: number;
  firstSight?: true;
  undatedRequest?: true;
}

export interface OperationTrack {
  id: string;
  kind: OperationKind;
  claimUid: string;
  from: string | null;
  to: string;
  storageClass?: string;
  volumeName?: string;
  driver?: string;
  requested: Mark;
  seenAt: number;
  inferred: boolean;
  /** On first sight: Events up to here were about an earlier request. */
  earlierUntil?: number;
  end?: Mark & { at: number; type: 'done' | 'superseded' | 'cancelled'; message: string; attempt?: Attempt };
}

/** What the versions of a claim add up to. Only the claim's own entries change it, so no order across kinds can. */
export interface ClaimHistory {
  /** The open ones, and those that ended so lately that an Event about them may yet arrive. */
  operations: OperationTrack[];
  attempts: Partial<Record<OperationKind, Attempt>>;
  leftOverSince: Partial<Record<OperationKind, number>>;
  /** When the request was last raised, the latest few times. */
  raises: number[];
  /** The newest `managedFields` time of the latest version, and when that version arrived. */
  written?: { at?: number; seenAt: number };
}

export const emptyHistory = (): ClaimHistory => ({ operations: [], attempts: {}, leftOverSince: {}, raises: [] });

export const openOperation = (history: ClaimHistory, kind: OperationKind): OperationTrack | undefined =>
  history.operations.find((operation) => operation.kind === kind && !operation.end);

/** Keeps a list's beginning, which dates it, and its end, which is current. */
export function thin<T>(items: T[], limit: number): T[] {
  const head = Math.ceil(limit / 4);
  return items.length <= limit ? items : [...items.slice(0, head), ...items.slice(head - limit)];
}
