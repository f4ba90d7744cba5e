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

export const graceOf = (rule: { name: RuleName; grace: number }, settings: RuleSettings): number =>
  settings.grace ?? settings.rules?.[rule.name]?.grace ?? rule.grace;
