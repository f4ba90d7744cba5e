import { z } from 'zod';
import { durationSchema } from '#domain/anomalies/settings-schema';
import { parseQuantity } from '#domain/kubernetes/quantity';
import { OPERATION_KINDS } from '#domain/operations/operation';
import { EXPECTATION_CODES, OBSTACLE_CODES } from '#domain/preflight/plan';
import { VERDICTS, type Preflight } from '#domain/preflight/preflight';
import { anomalySchema } from '../anomalies/anomaly.schema.js';
import { textParameter } from '../http/parameters.js';

/** The `providers` section of `voltrail.yaml`. */
export const providersSchema = z.record(
  z.string(),
  z.strictObject({
    modifications: z.int().positive(),
    period: durationSchema,
    only: z.enum(OPERATION_KINDS).optional(),
  }),
);

export const wishParameters = {
  size: textParameter
    .refine((size) => (parseQuantity(size) ?? 0n) > 0n, 'must be a size such as 100Gi, 500G or 1073741824')
    .optional()
    .describe('The size to request'),
  volumeAttributesClass: textParameter.optional().describe('The class to request'),
};

const { remedy, upstream } = anomalySchema.shape;

export type PreflightItem = Preflight & { cluster: string; claim: string; ok: boolean };

export const preflightSchema = z
  .object({
    cluster: z.string(),
    claim: z.string().describe('`namespace/name`'),
    ok: z.boolean().describe('No obstacle is known, which is no promise: see `notChecked`'),
    verdict: z
      .enum(VERDICTS)
      .describe('`rejected`: the API server refuses. `blocked`: it accepts, and then something is in the way'),
    obstacles: z.array(
      z
        .object({
          code: z.enum(OBSTACLE_CODES),
          rejected: z.boolean().describe('The API server refuses the request for this'),
          message: z.string(),
          remedy,
          upstream: upstream.unwrap().optional(),
        })
        .meta({ id: 'Obstacle' }),
    ),
    expectations: z.array(
      z.object({ code: z.enum(EXPECTATION_CODES), message: z.string(), steps: remedy }).meta({ id: 'Expectation' }),
    ),
    precedents: z
      .array(
        z.object({
          kind: z.enum(OPERATION_KINDS),
          succeeded: z.int(),
          infeasible: z.int(),
          medianSeconds: z.number().nullable(),
          longestSeconds: z.number().nullable(),
        }),
      )
      .describe("How the latest hundred such operations of the claim's class went"),
    notChecked: z.array(z.string()),
    command: z.string().describe('Makes the request'),
  })
  .meta({ id: 'Preflight' }) satisfies z.ZodType<PreflightItem>;
