import { readFileSync } from 'node:fs';
import { SEVERITIES } from '#domain/anomalies/anomaly';
import { durationSchema } from '#domain/anomalies/settings-schema';
import { DAY, HOUR, MINUTE, SECOND } from '#domain/time';
import { CronExpressionParser } from 'cron-parser';
import { z } from 'zod';
import { ALERT_RULES, type Facets } from './alert.js';
import { compileMatchers, selectorText } from './matchers.js';
import type { Timing } from './plan.js';
import { Links } from './slack/links.js';
import { Webhook } from './slack/webhook.js';

/** The name of the webhook in `SLACK_WEBHOOK_URL`, which gets what no route takes. */
export const DEFAULT_WEBHOOK = 'default';
const PUSHED = ['warning', 'critical'];

export interface Digest {
  schedule: string;
  timezone: string;
  to: string[];
}

export interface AlertConfig extends Timing {
  webhooks: Map<string, Webhook>;
  /** The names of the webhooks that are to hear of an alert. */
  route: (facets: Facets) => string[];
  links: Links;
  digest?: Digest;
  unheardAfter: number;
  timeout: number;
  keepFor: number;
}

/** What the section is completed from. */
export interface Surroundings {
  slackWebhookUrl?: string;
  publicUrl: string;
  /** From `--grace`. Whoever shortens every grace period wants to see the messages soon, too. */
  grace?: number;
  env: Record<string, string | undefined>;
}

const oneOrMany = <T extends string>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.preprocess((value) => (Array.isArray(value) ? (value as unknown[]) : [value]), z.array(item));

const atLeast = (floor: number, spelled: string): z.ZodType<number> =>
  durationSchema.refine((duration) => duration >= floor, `must be ${spelled} or more`);

const oneAtLeast = <T extends string>(item: z.ZodType<T>): z.ZodType<T[]> =>
  oneOrMany(item).refine((items) => items.length > 0, 'an empty list would match nothing; leave it out');

const patterns = oneAtLeast(z.string().regex(/^[^*]+\*?$|^\*$/, 'write a name, or the start of one followed by *'));

const routeSchema = z.strictObject({
  match: z
    .strictObject({
      cluster: patterns,
      namespace: patterns,
      claim: patterns,
      storageClass: patterns,
      driver: patterns,
      labelSelector: selectorText,
      rule: oneAtLeast(z.enum(ALERT_RULES)),
      severity: oneAtLeast(z.enum(SEVERITIES)),
    })
    .partial()
    .nullish(),
  to: oneOrMany(z.string()),
});

const digestSchema = z
  .strictObject({
    schedule: z.string().regex(/^\s*\S+(\s+\S+){4}\s*$/, 'write five cron fields, like "0 9 * * 1-5"'),
    timezone: z.string().default('UTC'),
    to: oneOrMany(z.string()).default([DEFAULT_WEBHOOK]),
  })
  .superRefine(({ schedule, timezone }, context) => {
    try {
      CronExpressionParser.parse(schedule, { tz: timezone }).prev();
    } catch {
      context.addIssue('write a schedule like "0 9 * * 1-5" and a timezone like Europe/Berlin');
    }
  });

const ONE_SOURCE = 'give one of url, urlEnv and urlFile';
const variableName = z.string().regex(/^\w+$/, 'write the name of a variable');

const webhookSchema = z
  .strictObject({ url: z.string(), urlEnv: variableName, urlFile: z.string() }, ONE_SOURCE)
  .partial()
  .refine((sources) => Object.keys(sources).length === 1, ONE_SOURCE);

const sectionSchema = z.strictObject({
  webhooks: z.record(z.string().regex(/^[\w.-]{1,63}$/), webhookSchema).nullish(),
  routes: z.array(routeSchema).nullish(),
  digest: digestSchema.nullish(),
  groupWait: durationSchema.optional(),
  groupInterval: durationSchema.optional(),
  resolveWait: durationSchema.optional(),
  flapWindow: durationSchema.optional(),
  remindEvery: durationSchema.default(4 * HOUR),
  unheardAfter: durationSchema.default(5 * MINUTE),
  timeout: atLeast(100, '100ms').default(10 * SECOND),
  keepFor: atLeast(DAY, '1d').default(90 * DAY),
});

type Section = z.output<typeof sectionSchema>;
type Complain = (path: PropertyKey[], message: string) => void;

/** The `alerts` section of `voltrail.yaml`. No complaint quotes a URL. */
export const alertsSchema = (surroundings: Surroundings): z.ZodType<AlertConfig> =>
  sectionSchema.prefault({}).transform((section, context) => {
    const complain: Complain = (path, message) => context.addIssue({ code: 'custom', path, message });
    const webhooks = readWebhooks(section, surroundings, complain);
    checkTargets(section, surroundings, complain);
    const wait = (usual: number, graces: number): number =>
      Math.min(usual, graces * Math.max(surroundings.grace ?? Infinity, SECOND));
    return {
      webhooks,
      route: router(section, webhooks.has(DEFAULT_WEBHOOK)),
      links: new Links(surroundings.publicUrl),
      digest: section.digest ?? undefined,
      groupWait: section.groupWait ?? wait(10 * SECOND, 1),
      groupInterval: section.groupInterval ?? wait(5 * MINUTE, 5),
      resolveWait: section.resolveWait ?? wait(MINUTE, 5),
      flapWindow: section.flapWindow ?? wait(HOUR, 15),
      remindEvery: section.remindEvery,
      unheardAfter: section.unheardAfter,
      timeout: section.timeout,
      keepFor: section.keepFor,
    };
  });

function readWebhooks(
  section: Section,
  { slackWebhookUrl, env }: Surroundings,
  complain: Complain,
): Map<string, Webhook> {
  const webhooks = new Map<string, Webhook>();
  if (slackWebhookUrl) webhooks.set(DEFAULT_WEBHOOK, new Webhook(DEFAULT_WEBHOOK, slackWebhookUrl));
  for (const [name, { url, urlEnv, urlFile }] of Object.entries(section.webhooks ?? {})) {
    const path = ['webhooks', name];
    if (webhooks.has(name)) complain(path, 'SLACK_WEBHOOK_URL has this name; unset it, or choose another name');
    try {
      const address = (urlFile === undefined ? (url ?? env[urlEnv ?? '']) : readFileSync(urlFile, 'utf8'))?.trim();
      const parsed = URL.parse(address ?? '');
      if (!address && urlEnv) complain(path, `the variable ${urlEnv} is not set`);
      else if (parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password) {
        webhooks.set(name, new Webhook(name, parsed.href));
      } else complain(path, 'the URL must begin with https:// or http://, and hold no user or password');
    } catch (error) {
      complain([...path, 'urlFile'], `the file cannot be read (${(error as NodeJS.ErrnoException).code})`);
    }
  }
  return webhooks;
}

function checkTargets(
  { webhooks, routes, digest }: Section,
  { slackWebhookUrl }: Surroundings,
  complain: Complain,
): void {
  const known = [...Object.keys(webhooks ?? {}), ...(slackWebhookUrl ? [DEFAULT_WEBHOOK] : [])];
  const uses = [
    ...(routes ?? []).map(({ to }, index) => ({ to, path: ['routes', index, 'to'] })),
    { to: digest?.to ?? [], path: ['digest', 'to'] },
  ];
  for (const { to, path } of uses) {
    if (to.every((name) => known.includes(name))) continue;
    const choices = known.length > 0 ? `choose among ${known.join(', ')}` : 'set SLACK_WEBHOOK_URL or add webhooks';
    complain(path, `names a webhook that is not defined; ${choices}`);
  }
  for (const name of known) {
    if (name === DEFAULT_WEBHOOK || uses.some(({ to }) => to.includes(name))) continue;
    complain(['webhooks', name], `nothing would be sent here; add a route with "to: ${name}", or name it "default"`);
  }
}

function router(section: Section, hasDefault: boolean): AlertConfig['route'] {
  const routes = (section.routes ?? []).map(({ match, to }) => ({
    matches: compileMatchers({ severity: PUSHED, ...match }),
    to,
  }));
  return (facets) => {
    const taken = routes.filter(({ matches }) => matches(facets));
    if (taken.length > 0) return [...new Set(taken.flatMap(({ to }) => to))];
    return hasDefault && PUSHED.includes(facets.severity) ? [DEFAULT_WEBHOOK] : [];
  };
}
