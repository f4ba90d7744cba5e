import type { RuleName, Severity } from './anomaly.js';

export interface RuleOverride {
  enabled?: boolean;
  grace?: number;
  severity?: Severity;
}

export interface RuleSettings {
  /** Takes the place of every rule's grace period, configured or not. */
  grace?: number;
  rules?: Partial<Record<RuleName, RuleOverride>>;
}
