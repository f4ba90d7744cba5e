import { isRecord, record, records, text } from '../kubernetes/fields.js';
import type { KubeObject } from '../kubernetes/objects.js';

// The API server's stand-in for whoever wrote an object before it tracked fields.
const NOBODY = 'before-first-apply';

const managersOf = (object: KubeObject): KubeObject[] =>
  records(record(object.metadata).managedFields).filter((entry) => entry.manager !== NOBODY);

/**
 * The field manager that turned `before` into `after`, if `managedFields` points to exactly one. It cannot show who
 * removed a field. With no `before`, the object's only manager.
 */
export function toolOfChange(before: KubeObject | undefined, after: KubeObject): string | null {
  const earlier = before && new Set(managersOf(before).map(stampOf));
  // Times have whole seconds, so a manager's second write within one shows only in the fields that it owns.
  const writers = managersOf(after).filter(
    (entry) => !earlier?.has(stampOf(entry)) || ownsChange(entry.fieldsV1, before, after),
  );
  const [tool, other] = new Set(writers.map((entry) => text(entry.manager) ?? null));
  return other === undefined ? (tool ?? null) : null;
}

const stampOf = ({ manager, operation, subresource, time }: KubeObject): string =>
  JSON.stringify([manager, operation, subresource, time]);

/** Writing a value makes the writer its owner, so whoever owns a value that changed wrote it. */
function ownsChange(fields: unknown, before: unknown, after: unknown): boolean {
  if (after === undefined) return false;
  const keys = Object.keys(record(fields));
  if (keys.length === 0) return before === undefined || (!isRecord(after) && !sameJson(before, after));
  return keys.some((key) => ownsChange(record(fields)[key], member(before, key), member(after, key)));
}

export const sameJson = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);

/** What a key of `fieldsV1` selects: `f:` a field, `v:` a value in a set, `k:` the item of a list that has these keys. */
function member(value: unknown, key: string): unknown {
  const selector = key.slice(2);
  if (key.startsWith('f:')) return record(value)[selector];
  if (!Array.isArray(value)) return undefined;
  if (key.startsWith('v:')) return value.find((item) => JSON.stringify(item) === selector);
  if (!key.startsWith('k:')) return undefined;
  try {
    const wanted = Object.entries(record(JSON.parse(selector)));
    return records(value).find((item) => wanted.every(([name, part]) => item[name] === part));
  } catch {
    return undefined;
  }
}
