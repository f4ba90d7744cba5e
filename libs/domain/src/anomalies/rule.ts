import type { Kind } from '../kubernetes/objects.js';
import type { Evidence, RemedyStep, RuleName, Severity, UpstreamFault } from './anomaly.js';

export interface Explanation {
  summary: string;
  evidence: Evidence[];
  driverMessage?: string;
  upstream?: UpstreamFault;
  remedy: RemedyStep[];
}

/** A rule's condition, holding now. */
export interface Finding {
  /** Without it, the condition counts from the entry that made it hold; in a snapshot its age is then unknown. */
  since?: number;
  /** When it ends by itself. */
  until?: number;
  /** When this changes, the condition has ended and begun anew. */
  episode?: string;
  /** Where it differs from the rule's. */
  severity?: Severity;
  /** Moves the deadline out while there is progress elsewhere. */
  postpone?(deadline: number, grace: number): number;
  /** Called only for an open anomaly: most findings end within their grace period. */
  explain(): Explanation;
}

export interface RuleInfo {
  name: RuleName;
  severity: Severity;
  grace: number;
  holdsWhen: string;
  /** The kinds without which it cannot be judged. */
  needs: Kind[];
}

export interface Rule<Context> extends RuleInfo {
  /** The rule whose fault this one gives a cause for. An open anomaly of that rule lasts until this one opens. */
  refines?: RuleName;
  test(context: Context): Finding | undefined;
}

/** Each inner list is an order of precedence: the first rule that holds hides those after it. */
export type RuleChains<Context> = Rule<Context>[][];
