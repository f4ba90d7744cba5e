import type { Entry } from '../log/entry.js';

export const ACTOR_SOURCES = ['audit', 'managed-fields'] as const;

/** Who made a change. Where nothing says so there is no actor: it is never guessed. */
export interface Actor {
  /** The user where one is known, and otherwise the tool. */
  name: string;
  /** From an audit event: whom the API server authorized. */
  user: string | null;
  /** Who authenticated, where `user` was impersonated. */
  impersonatedBy: string | null;
  /** The field manager or else the user agent's program. A client chooses both for itself. */
  tool: string | null;
  source: (typeof ACTOR_SOURCES)[number];
  /** False where an audit event was joined by name, verb and time, or to a version that only a list showed. */
  exact: boolean;
  /** The log entry of the audit event. */
  auditSeq: number | null;
}

export type AuditEntry = Entry & { type: 'AUDIT' };

/** Whether a filter's value names this actor's user, impersonator or tool. */
export const isActor = (actor: Actor | null | undefined, wanted: string): boolean =>
  actor != null && (actor.user === wanted || actor.impersonatedBy === wanted || actor.tool === wanted);

export function auditedActor({ seq, object }: AuditEntry, manager: string | null, exact: boolean): Actor {
  const { user, impersonatedBy, userAgent } = object;
  const tool = manager ?? (userAgent?.split('/')[0] || null);
  return { name: user, user, impersonatedBy, tool, source: 'audit', exact, auditSeq: seq };
}

export function toolActor(tool: string): Actor {
  return { name: tool, user: null, impersonatedBy: null, tool, source: 'managed-fields', exact: true, auditSeq: null };
}
