import { z } from 'zod';
import { RULE_NAMES, SEVERITIES, type Anomaly } from '#domain/anomalies/anomaly';
import { maybeText, objectRef, time } from '../http/fields.js';
import { choice, listFilters, oneOrMore, textParameter } from '../http/parameters.js';

export const ruleSchema = z.enum(RULE_NAMES).meta({ id: 'Rule' });
export const severitySchema = z.enum(SEVERITIES).meta({ id: 'Severity' });

const STATES = ['open', 'resolved'] as const;

export const anomalySchema = z
  .object({
    id: z.string(),
    cluster: z.string(),
    rule: ruleSchema,
    severity: severitySchema,
    state: z.enum(STATES),
    subject: objectRef,
    claims: z.array(z.string()).describe('The claims on whose timelines it belongs, as `namespace/name`'),
    driver: maybeText,
    since: time.nullable().describe('The earliest evidence of the condition'),
    openedAt: time,
    resolvedAt: time.nullable(),
    summary: z.string(),
    evidence: z.array(z.object({ field: z.string(), value: z.string() }).meta({ id: 'Evidence' })),
    driverMessage: maybeText,
    upstream: z.object({ reference: z.string(), url: z.string(), fixedIn: z.string() }).nullable(),
    remedy: z
      .array(
        z
          .object({
            description: z.string(),
            command: z.string().optional(),
            warning: z.string().optional().describe('The step can lose data or interrupt a workload'),
          })
          .meta({ id: 'RemedyStep' }),
      )
      .describe('Safest first'),
    runbook: z.string().describe('A path on this server'),
  })
  .meta({ id: 'Anomaly' }) satisfies z.ZodType<Anomaly>;

export const anomalyFilters = {
  ...listFilters,
  state: choice(STATES).optional(),
  rule: oneOrMore(RULE_NAMES),
  severity: oneOrMore(SEVERITIES),
  driver: textParameter.optional(),
  claim: textParameter.optional().describe("The claim's name"),
};
