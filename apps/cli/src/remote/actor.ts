import type { Actor } from '#domain/audit/actor';

/** Keeps a user apart from a tool, whose name anybody can choose. */
export function actorOf({ name, user, tool, impersonatedBy, exact }: Actor): string {
  if (user === null) return `tool ${name}`;
  const remarks = [
    tool && `with ${tool}`,
    impersonatedBy && `impersonated by ${impersonatedBy}`,
    !exact && 'matched by time',
  ];
  return [`user ${user}`, ...remarks].filter(Boolean).join(', ');
}
