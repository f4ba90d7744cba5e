import { createHash } from 'node:crypto';

/** The same parts always give the same id, so that ids survive a rebuild. */
export const deriveId = (...parts: (string | number)[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
