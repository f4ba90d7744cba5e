export const MEBIBYTE = 2 ** 20;

/** etcd stores no object above 1.5 MiB by default, and JSON is a few times wordier than what it stores. */
export const MAX_LINE_LENGTH = 16 * MEBIBYTE;
export const MAX_DEPTH = 100;

export const TOO_DEEP = `it nests deeper than the limit of ${MAX_DEPTH} levels, which no Kubernetes object does`;

export function nestsTooDeep(value: unknown, levelsLeft = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levelsLeft === 0) return true;
  for (const key in value) if (nestsTooDeep((value as Record<string, unknown>)[key], levelsLeft - 1)) return true;
  return false;
}
