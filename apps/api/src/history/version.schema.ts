import { z } from 'zod';
import { ACTOR_SOURCES, type Actor } from '#domain/audit/actor';
import { CHANGE_OPS, type Change } from '#domain/history/changes';
import type { ObjectEntry } from '#domain/log/entry';
import { iso } from '#domain/time';
import { kubeObject, maybeText, time } from '../http/fields.js';

export const actorSchema = z
  .object({
    name: z.string().describe('The user where one is known, and otherwise the tool'),
    user: maybeText,
    impersonatedBy: maybeText,
    tool: maybeText.describe('The field manager or user agent, a name that the client chose for itself'),
    source: z.enum(ACTOR_SOURCES),
    exact: z.boolean().describe('False where the audit event was joined by name, verb and time'),
    auditSeq: z.int().nullable(),
  })
  .meta({ id: 'Actor' }) satisfies z.ZodType<Actor>;

export const changeSchema = z
  .object({ path: z.string(), op: z.enum(CHANGE_OPS), from: z.unknown(), to: z.unknown() })
  .meta({ id: 'Change' }) satisfies z.ZodType<Change>;

export const originSchema = z
  .enum(['watch', 'list', 'inferred', 'recording', 'audit', 'voltrail'])
  .meta({ id: 'Origin', description: 'How it became known. `inferred`: from its absence in a fresh list' });

export const versionSchema = z
  .object({
    seq: z.int(),
    observedAt: time,
    type: z.enum(['ADDED', 'MODIFIED', 'DELETED']),
    origin: originSchema,
    uid: z.string(),
    resourceVersion: z.string(),
    object: kubeObject,
    changes: z.array(changeSchema).describe('Against the version before; empty for the first'),
    actor: actorSchema.nullable(),
  })
  .meta({ id: 'Version' });
export type VersionItem = z.output<typeof versionSchema>;

export function toVersion(entry: ObjectEntry, changes: Change[]): VersionItem {
  const { seq, type, origin, uid, resourceVersion, object } = entry;
  return { seq, observedAt: iso(entry.observedAt), type, origin, uid, resourceVersion, object, changes, actor: null };
}
