import { integer, isRecord, record, text } from '#domain/kubernetes/fields';
import { keep } from '#domain/kubernetes/keep';
import { identify } from '#domain/kubernetes/metadata';
import { isKind, type KubeObject } from '#domain/kubernetes/objects';
import type { ChangeType, EntryDraft } from '#domain/log/entry';
import { InputError, shown } from './input-error.js';
import { nestsTooDeep, TOO_DEEP } from './limits.js';
import { readText, sourceName, splitLines } from './text.js';
import { parseTimestamp, TIMESTAMP_HINT } from './timestamp.js';

export interface RecordingLine {
  /** From 1. */
  line: number;
  text: string;
  fields: Record<string, unknown>;
  draft: EntryDraft;
  /** The entry's place in the log that it was exported from. */
  exported: { seq: number; watermark: number | null } | null;
}

const SHAPE = 'each line of a recording is {"observedAt": …, "type": …, "object": {…}}';

const isChangeType = (type: unknown): type is ChangeType =>
  type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED';

const oneOf = (value: unknown, ...allowed: string[]): boolean => allowed.includes(value as string);

/** For each type of entry that is no change, whether its body holds what the fold reads. */
const NOTES = new Map<unknown, (body: KubeObject) => boolean>([
  ['COVERAGE', ({ kind, status }) => isKind(kind) && oneOf(status, 'covered', 'missing', 'forbidden', 'unwatched')],
  [
    'INTERRUPTION',
    ({ kind, mode, from, to }) =>
      isKind(kind) && oneOf(mode, 'delayed', 'lossy') && [from, to].every((end) => parseTimestamp(end) !== undefined),
  ],
  ['REPLACED', () => true],
  ['AUDIT', () => true],
  ['RETIRED', () => true],
  ['PRUNED', () => true],
]);

/** The lines of a recording that concern storage, in the file's order. `-` is standard input. */
export async function* readRecording(file: string, onBytes?: (count: number) => void): AsyncGenerator<RecordingLine> {
  const source = sourceName(file);
  let line = 0;
  let found = false;
  for await (const lines of splitLines(source, readText(file, onBytes))) {
    for (const lineText of lines) {
      const read = readRecordingLine(source, ++line, lineText);
      if (!read) continue;
      found = true;
      yield read;
    }
  }
  if (!found) throw new InputError(source, `it records no change to a storage object; ${SHAPE}`);
}

/** Null for a line that gives no entry: a blank, a comment, a bookmark, an Event's expiry or an unrelated object. */
export function readRecordingLine(source: string, line: number, given: string): RecordingLine | null {
  const refuse = (problem: string): never => {
    throw new InputError(source, problem, line);
  };
  const trimmed = given.trim();
  if (trimmed === '' || trimmed.startsWith('#')) return null;
  const fields = parseFields(trimmed, refuse);
  const { type, object } = fields;
  if (type === 'BOOKMARK' || type === 'EXPORT') return null;

  const timeOf = (field: string): number =>
    parseTimestamp(fields[field]) ??
    refuse(`${field} is ${shown(fields[field])}; ${fields[field] === undefined ? SHAPE : TIMESTAMP_HINT}`);
  const observedAt = timeOf('observedAt');
  if (!isChangeType(type) && !NOTES.has(type)) refuse(`type is ${shown(type)}; write ADDED, MODIFIED or DELETED`);
  if (!isRecord(object)) return refuse(`object is ${shown(object)}; ${SHAPE}`);
  if (NOTES.get(type)?.(object) === false) refuse(`this is no ${type as string} entry as voltrail exports it`);

  const seq = typeof fields.hash === 'string' ? integer(fields.seq) : undefined;
  const watermark = seq === undefined || fields.watermark == null ? null : timeOf('watermark');
  const draft =
    seq === undefined && isChangeType(type)
      ? changeDraft(observedAt, type, object, refuse)
      : draftAsWritten(observedAt, fields, object);
  return draft && { line, text: trimmed, fields, draft, exported: seq === undefined ? null : { seq, watermark } };
}

function parseFields(line: string, refuse: (problem: string) => never): Record<string, unknown> {
  let fields: unknown;
  try {
    fields = JSON.parse(line);
  } catch {
    refuse(
      line.startsWith('{"')
        ? 'it is cut off or damaged; copy the recording again, or remove the line'
        : `it is not JSON; ${SHAPE}`,
    );
  }
  if (nestsTooDeep(fields)) refuse(TOO_DEEP);
  return isRecord(fields) ? fields : refuse(SHAPE);
}

function changeDraft(
  observedAt: number,
  type: ChangeType,
  object: KubeObject,
  refuse: (problem: string) => never,
): EntryDraft | null {
  if (!text(object.kind)) refuse('the object has no kind; add one, such as "kind": "PersistentVolumeClaim"');
  const kept = keep(object);
  if (!kept || (kept.kind === 'Event' && type === 'DELETED')) return null;
  const { name, uid } = record(kept.metadata);
  if (!text(name) && !text(uid)) refuse('the object has no metadata.name, so its versions cannot be followed; add one');
  return { observedAt, type, origin: 'recording', ...identify(kept), object: kept };
}

function draftAsWritten(observedAt: number, fields: Record<string, unknown>, object: KubeObject): EntryDraft {
  return {
    observedAt,
    type: fields.type,
    origin: text(fields.origin) ?? 'recording',
    kind: text(fields.kind ?? object.kind) ?? '',
    namespace: text(fields.namespace) ?? null,
    name: text(fields.name) ?? '',
    uid: text(fields.uid) ?? '',
    resourceVersion: text(fields.resourceVersion) ?? '',
    object,
  } as EntryDraft;
}
