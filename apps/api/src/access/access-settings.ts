import { z } from 'zod';
import type { Settings } from '#platform/settings';
import { ROLES } from './caller.js';
import { isLoopback } from './hosts.js';

const name = z.string().min(1);
const names = z.array(name).min(1, 'name at least one, or leave the list out to allow all').optional();
const grant = { role: z.enum(ROLES), clusters: names, namespaces: names };

const exactlyOne = (...values: unknown[]): boolean => values.filter((value) => value !== undefined).length === 1;

/** Signing keys that arrive over plain HTTP could be anybody's. */
export const secureUrl = z
  .url({ protocol: /^https?$/, abort: true })
  .refine((url) => /^https:/i.test(url) || isLoopback(new URL(url).hostname), 'must be https, except on loopback');

export const tokenSchema = z
  .strictObject({
    name,
    env: name.optional(),
    file: name.optional(),
    sha256: z.hash('sha256').optional(),
    ...grant,
  })
  .refine(({ env, file, sha256 }) => exactlyOne(env, file, sha256), 'give exactly one of env, file and sha256');
export type TokenSettings = z.output<typeof tokenSchema>;

export const memberSchema = z
  .strictObject({ user: name.optional(), group: name.optional(), ...grant })
  .refine(({ user, group }) => exactlyOne(user, group), 'give exactly one of user and group');

export const issuerSchema = z.strictObject({
  url: secureUrl,
  audience: name,
  usernameClaim: name.default('sub'),
  groupsClaim: name.default('groups'),
  jwksUrl: secureUrl.optional(),
  caFile: name.optional(),
  tokenFile: name.optional(),
  grants: z.array(memberSchema).min(1),
});
export type IssuerSettings = z.output<typeof issuerSchema>;

const distinct = (values: string[]): boolean => new Set(values).size === values.length;

/** The `access` section of `voltrail.yaml`. */
export const accessSchema = z
  .strictObject({
    tokens: z
      .array(tokenSchema)
      .refine((tokens) => distinct(tokens.map((token) => token.name)), 'two tokens have the same name')
      .default([]),
    issuers: z
      .array(issuerSchema)
      .refine((issuers) => distinct(issuers.map(({ url }) => url)), 'two issuers have the same url')
      .default([]),
    hosts: z.array(z.hostname().toLowerCase()).default([]),
  })
  .prefault({});
export type AccessSettings = z.output<typeof accessSchema>;

export const accessOf = (settings: Settings): AccessSettings => settings.config.section('access', accessSchema);
