import { auditedActor, type Actor, type AuditEntry } from './actor.js';

/** A write that the API server turned down. No watch ever shows one. */
export interface RefusedRequest {
  seq: number;
  at: string;
  verb: string;
  actor: Actor;
  /** The HTTP status. */
  code: number;
  reason: string | null;
  /** What the request's body named. Null too where the body was not audited, or authorization failed before it was read. */
  requestedSize: string | null;
  requestedAttributesClass: string | null;
}

export function refusedRequest(entry: AuditEntry): RefusedRequest {
  const { at, verb, code, message, requestedSize, requestedAttributesClass } = entry.object;
  const actor = auditedActor(entry, null, true);
  return { seq: entry.seq, at, verb, actor, code, reason: message, requestedSize, requestedAttributesClass };
}
