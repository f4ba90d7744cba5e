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
  /** False where the audit event has no uid and resourceVersion, and is the only one that fits by name, verb and time. */
  exact: boolean;
  /** The log entry of the audit event. */
  auditSeq: number | null;
}
