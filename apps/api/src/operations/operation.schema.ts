import { z } from 'zod';
import { LANES, OPERATION_KINDS, OUTCOMES, STEP_TYPES, type Operation } from '#domain/operations/operation';
import { actorSchema } from '../history/version.schema.js';
import { maybeText, time } from '../http/fields.js';
import { actorParameter, choice, listFilters, oneOrMore, textParameter } from '../http/parameters.js';

export const stepTypeSchema = z.enum(STEP_TYPES).meta({ id: 'StepType' });

const stepSchema = z
  .object({
    type: stepTypeSchema,
    lane: z.enum(LANES),
    at: time,
    seq: z.int().describe('The log entry that shows the step'),
    resourceVersion: maybeText.describe('Null where an Event shows the step'),
    tool: maybeText,
    message: z.string(),
    code: z.string().optional().describe("For `error` and `refused`: the driver's gRPC code"),
    count: z.int().optional(),
    lastAt: time.optional(),
    actor: actorSchema.nullable(),
  })
  .meta({ id: 'Step' });

export const operationSchema = z
  .object({
    id: z.string(),
    cluster: z.string(),
    claim: z.string().describe('`namespace/name`'),
    claimUid: z.string(),
    kind: z.enum(OPERATION_KINDS),
    from: maybeText,
    to: maybeText,
    outcome: z.enum(OUTCOMES).meta({ id: 'Outcome' }),
    startedAt: time,
    startInferred: z.boolean().describe('Nobody saw the request being made; `startedAt` is the earliest evidence'),
    endedAt: time.nullable(),
    storageClass: maybeText,
    driver: maybeText,
    lastError: maybeText,
    actor: actorSchema.nullable().describe('Who asked for it'),
    steps: z.array(stepSchema),
  })
  .meta({ id: 'Operation' }) satisfies z.ZodType<Operation>;
export type OperationItem = z.output<typeof operationSchema>;

export const operationFilters = {
  ...listFilters,
  kind: choice(OPERATION_KINDS).optional(),
  outcome: oneOrMore(OUTCOMES),
  driver: textParameter.optional(),
  claim: textParameter.optional().describe("The claim's name"),
  actor: actorParameter.describe('Who asked for it: a user, an impersonator or a tool'),
};
