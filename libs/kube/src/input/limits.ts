import { limitNesting, MAX_NESTING } from '#domain/log/nesting';

export const MEBIBYTE = 2 ** 20;

/** Of all inputs of one check together. */
export const MAX_INPUT_SIZE = 4096 * MEBIBYTE;
export const MAX_OBJECTS = 400_000;

/** Of a document that must be parsed in one go. kubectl's own lists are read a few items at a time. */
export const MAX_JSON_DOCUMENT = 480 * MEBIBYTE;
export const MAX_YAML_DOCUMENT = 160 * MEBIBYTE;

/** etcd stores no object above 1.5 MiB by default, and JSON is a few times wordier than what it stores. */
export const MAX_LINE_LENGTH = 16 * MEBIBYTE;

/** The values that YAML aliases may add to a document, beyond one for each of its characters. */
export const MAX_ALIASED_VALUES = 100_000;

export const TOO_DEEP = `it nests deeper than the limit of ${MAX_NESTING} levels, which no Kubernetes object does`;

export const nestsTooDeep = (value: unknown): boolean => limitNesting(value) !== value;

/** Counts a shared value once for each alias of it, and gives up at the limit, so it also ends on a cycle. */
export function hasMoreValuesThan(root: unknown, limit: number): boolean {
  const pending = [root];
  for (let count = 0; pending.length > 0;) {
    const value = pending.pop();
    if (typeof value !== 'object' || value === null) continue;
    for (const item of Object.values(value)) {
      if (++count > limit) return true;
      pending.push(item);
    }
  }
  return false;
}
