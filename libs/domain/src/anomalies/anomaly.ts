import type { ObjectRef } from '../kubernetes/objects.js';

export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const atLeast = (severity: Severity, floor: Severity): boolean =>
  SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(floor);

export const RULE_NAMES = [
  'resize-status-not-cleared',
  'modify-status-not-cleared',
  'resize-blocked-by-stale-status',
  'resizer-annotation-missing',
  'resize-not-started',
  'modify-not-started',
  'resize-stalled',
  'modify-stalled',
  'resize-awaiting-pod',
  'resize-awaiting-detach',
  'resize-infeasible',
  'modify-infeasible',
  'resize-rate-limited',
  'expand-secret-missing',
  'modify-class-missing',
  'capacity-mismatch',
  'storage-class-replaced',
  'storage-class-missing',
  'zone-ambiguous',
  'zone-conflict',
  'statefulset-size-drift',
  'reclaim-policy-drift',
  'volume-released',
  'volume-failed',
  'claim-lost',
  'claim-pending',
  'volume-not-mounting',
  'deletion-stuck',
  'volume-deleted-while-bound',
  'duplicate-volume-handle',
  'resize-request-runaway',
] as const;
export type RuleName = (typeof RULE_NAMES)[number];

/** A field, or another observation, that proves an anomaly. */
export interface Evidence {
  field: string;
  value: string;
}

export interface RemedyStep {
  description: string;
  /** For a POSIX shell, with the real names quoted. */
  command?: string;
  /** Set on a step that can lose data or interrupt a workload. Show it before the command. */
  warning?: string;
}

export interface UpstreamFault {
  reference: string;
  url: string;
  fixedIn: string;
}

export interface Anomaly {
  id: string;
  cluster: string;
  rule: RuleName;
  severity: Severity;
  state: 'open' | 'resolved';
  /** A claim, a volume, a StatefulSet or a pod. */
  subject: ObjectRef;
  /** The claims on whose timelines it belongs, as `namespace/name`. */
  claims: string[];
  driver: string | null;
  /** Null in a snapshot that holds no evidence of age. */
  since: string | null;
  openedAt: string;
  resolvedAt: string | null;
  summary: string;
  evidence: Evidence[];
  /** The latest failure that the driver or a controller reported. */
  driverMessage: string | null;
  upstream: UpstreamFault | null;
  /** Safest first. */
  remedy: RemedyStep[];
  /** A path within the package, which the API serves too. */
  runbook: string;
}

export const runbookPath = (rule: RuleName): string => `docs/runbooks/${rule}.md`;
