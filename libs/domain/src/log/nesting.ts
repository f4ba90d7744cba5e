/** Real objects nest about fifteen deep. Some thousands overflow the stacks of JSON.stringify and PostgreSQL. */
export const MAX_NESTING = 100;
export const TOO_DEEP = `voltrail: nested more than ${MAX_NESTING} deep`;

/** The same value or, if it nests too deep, a copy with a marker in the place of what lies below the limit. */
export const limitNesting = <T>(value: T): T => (exceeds(value, MAX_NESTING) ? (cut(value, MAX_NESTING) as T) : value);

function exceeds(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (depth === 0) return true;
  for (const key in value) if (exceeds((value as Record<string, unknown>)[key], depth - 1)) return true;
  return false;
}

function cut(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth === 0) return TOO_DEEP;
  if (Array.isArray(value)) return value.map((item) => cut(item, depth - 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, cut(item, depth - 1)]));
}
