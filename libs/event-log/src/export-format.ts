import { integer, isRecord, record, text } from '#domain/kubernetes/fields';
import { isClusterName } from '#domain/log/cluster-name';
import { iso, isoOrNull } from '#domain/time';
import { BrokenChain, type Link, type PrunedRange, type StoredEntry } from './chain.js';
import { LogRefusal } from './refusal.js';

const FORMAT = 1;
/** It cannot occur before the object, since a quotation mark inside a string is escaped. */
const OBJECT_FIELD = ',"object":';

/** One line of an export, without its line feed. Those that are no entry have the type `EXPORT`. */
export function exportLine(cluster: string, link: Link): string {
  if ('pruned' in link) return JSON.stringify({ type: 'EXPORT', cluster, pruned: link.pruned });
  if ('end' in link) {
    const { uid, seq, hash, watermark } = link.end;
    return JSON.stringify({
      type: 'EXPORT',
      cluster,
      format: FORMAT,
      uid,
      head: { seq, hash },
      watermark: isoOrNull(watermark),
    });
  }
  const { entry } = link;
  const columns = JSON.stringify({
    seq: entry.seq,
    cluster,
    observedAt: iso(entry.observedAt),
    type: entry.type,
    origin: entry.origin,
    kind: entry.kind,
    namespace: entry.namespace,
    name: entry.name,
    uid: entry.uid,
    resourceVersion: entry.resourceVersion,
    watermark: isoOrNull(entry.watermark),
    hash: entry.hash,
  });
  return `${columns.slice(0, -1)}${OBJECT_FIELD}${entry.text}}`;
}

/** The cluster that a line was exported from; undefined for a line of anything but an export. */
export function exportedCluster(fields: Record<string, unknown>): string | undefined {
  const isExported = fields.type === 'EXPORT' || (typeof fields.hash === 'string' && 'seq' in fields);
  const cluster = text(fields.cluster) ?? '';
  return isExported && isClusterName(cluster) ? cluster : undefined;
}

/** Throws `BrokenChain` for a line that is not as `exportLine` writes it. */
export async function* readExport(cluster: string, lines: AsyncIterable<string[]>): AsyncGenerator<Link> {
  let number = 0;
  let seq = 0;
  for await (const some of lines) {
    for (const line of some) {
      number += 1;
      if (line.trim() === '') continue;
      const link = linkOf(cluster, line.trim());
      if (!link) throw new BrokenChain(`entry ${seq + 1} was changed or cut off: line ${number} is damaged`);
      seq = 'entry' in link ? link.entry.seq : 'pruned' in link ? link.pruned.lastSeq : seq;
      yield link;
    }
  }
}

function linkOf(cluster: string, line: string): Link | undefined {
  const split = line.indexOf(OBJECT_FIELD);
  const fields = parsed(split < 0 ? line : `${line.slice(0, split)}}`);
  if (fields.cluster !== cluster || !line.endsWith('}')) return undefined;
  const watermark = fields.watermark === null ? null : timeOf(fields.watermark);
  if (split >= 0) {
    if (integer(fields.seq) === undefined || Number.isNaN(watermark)) return undefined;
    // The hash vouches for the other columns and their types.
    const object = line.slice(split + OBJECT_FIELD.length, -1);
    return { entry: { ...fields, observedAt: timeOf(fields.observedAt), watermark, text: object } as StoredEntry };
  }
  if (isRecord(fields.pruned)) return isRange(fields.pruned) ? { pruned: fields.pruned } : undefined;
  if ((integer(fields.format) ?? 0) > FORMAT)
    throw new LogRefusal('A newer voltrail wrote this export. Upgrade to read it.');
  const { seq, hash } = record(fields.head);
  if (!Number.isSafeInteger(seq) || !isHash(hash) || Number.isNaN(watermark)) return undefined;
  return { end: { cluster, uid: text(fields.uid) ?? null, seq: seq as number, hash, watermark } };
}

const timeOf = (value: unknown): number => (typeof value === 'string' ? Date.parse(value) : Number.NaN);

const isHash = (value: unknown): value is string => typeof value === 'string' && /^[0-9a-f]{64}$/.test(value);

const isRange = (range: Partial<PrunedRange>): range is PrunedRange =>
  (integer(range.firstSeq) ?? Infinity) <= (integer(range.lastSeq) ?? 0) &&
  isHash(range.previousHash) &&
  isHash(range.lastHash);

function parsed(json: string): Record<string, unknown> {
  try {
    return record(JSON.parse(json));
  } catch {
    return {};
  }
}
