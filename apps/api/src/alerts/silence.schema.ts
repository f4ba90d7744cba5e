import { z } from 'zod';
import { ALERT_RULES } from '#alerts/alert';
import { selectorText } from '#alerts/matchers';
import { SILENCE_STATES } from '#alerts/silences';
import { SEVERITIES } from '#domain/anomalies/anomaly';
import { durationSchema } from '#domain/anomalies/settings-schema';
import { text } from '#domain/kubernetes/fields';
import { maybeText, time } from '../http/fields.js';
import { choice, textParameter } from '../http/parameters.js';

const name = textParameter.refine((value) => !/[*/\s]/.test(value), 'must be one name, without *, / or spaces');

/** What a person writes. */
export const remark = z
  .string()
  .trim()
  .max(2000)
  .refine((value) => (text(value) ?? '') === value, 'holds a character that is no text');

const matchers = z
  .strictObject({
    cluster: name,
    namespace: name,
    claim: name.describe("A claim's name, without its namespace"),
    storageClass: name,
    driver: textParameter.refine((value) => !value.includes('*'), 'must be one name, without *'),
    labelSelector: selectorText.describe("On the claim's labels, as for kubectl -l"),
    rule: choice(ALERT_RULES),
    severity: choice(SEVERITIES),
  })
  .partial()
  .describe('All that are given must match');

const moment = z.iso.datetime({ offset: true, error: 'must be a time with its zone, like 2026-01-31T12:00:00Z' });

export const newSilenceSchema = z
  .strictObject({
    matchers: matchers.refine((given) => Object.keys(given).length > 0, 'must name something to match'),
    reason: remark.refine((value) => value !== '', 'must say why'),
    startsAt: moment.optional().describe('By default now'),
    duration: durationSchema.optional().describe('From the start, such as 2h. Give this or `expiresAt`'),
    expiresAt: moment.optional(),
  })
  .refine(({ duration, expiresAt }) => (duration === undefined) !== (expiresAt === undefined), {
    path: ['duration'],
    error: 'give either this or expiresAt',
  });

export const silenceSchema = z
  .object({
    id: z.string(),
    state: z.enum(SILENCE_STATES),
    matchers,
    reason: z.string(),
    author: z.string().describe('The caller who made it'),
    createdAt: time,
    startsAt: time,
    expiresAt: time,
    endedBy: maybeText.describe('The caller who ended it early'),
  })
  .meta({ id: 'Silence' });
