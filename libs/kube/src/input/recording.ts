import { integer, isRecord, record, text } from '#domain/kubernetes/fields';
import { isKind, type KubeObject } from '#domain/kubernetes/objects';
import { objectDraft } from '#domain/log/drafts';
import type { ChangeType, EntryDraft } from '#domain/log/entry';
import { InputError, shown } from './input-error.js';
import { nestsTooDeep, TOO_DEEP } from './limits.js';
import { parseTimestamp, TIMESTAMP_HINT } from './timestamp.js';

export interface RecordedChange {
  draft: EntryDraft;
  /** The entry's place in the log that it was exported from. */
  exported: { cluster: string | undefined; seq: number; watermark: number | null } | null;
}

export interface RecordingLine extends RecordedChange {
  /** From 1. */
  line: number;
  text: string;
  fields: Record<string, unknown>;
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

/** Null for a line that gives no entry: a blank, a comment, a code fence, a bookmark, an Event's expiry or an unrelated object. */
export function readRecordingLine(source: string, line: number, given: string): RecordingLine | null {
  const trimmed = given.trim();
  if (/^(?:$|#|\/\/|```)/.test(trimmed)) return null;
  const fields = parseFields(trimmed, refusing(source, line));
  const change = readChange(fields, source, line);
  return change && { ...change, line, text: trimmed, fields };
}

type Refuse = (problem: string) => never;

const refusing =
  (source: string, line?: number): Refuse =>
  (problem) => {
    throw new InputError(source, problem, line);
  };

export function readChange(fields: Record<string, unknown>, source: string, line?: number): RecordedChange | null {
  const refuse = refusing(source, line);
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
  return draft && { draft, exported: seq === undefined ? null : { cluster: text(fields.cluster), seq, watermark } };
}

function parseFields(line: string, refuse: Refuse): Record<string, unknown> {
  let fields: unknown;
  try {
    fields = JSON.parse(line);
  } catch {
    refuse(
      line.startsWith('{"')
        ? 'it is cut off, or not valid JSON; copy the recording again, or remove the line'
        : `it is not JSON; ${SHAPE}`,
    );
  }
  if (Object.values(record(fields)).some(nestsTooDeep)) refuse(TOO_DEEP);
  return isRecord(fields) ? fields : refuse(SHAPE);
}

function changeDraft(observedAt: number, type: ChangeType, object: KubeObject, refuse: Refuse): EntryDraft | null {
  if (!text(object.kind)) refuse('the object has no kind; add one, such as "kind": "PersistentVolumeClaim"');
  const draft = objectDraft({ observedAt, type, origin: 'recording', object });
  if (!draft) return null;
  const { name, uid } = record(object.metadata);
  if (!text(name) && !text(uid)) refuse('the object has no metadata.name, so its versions cannot be followed; add one');
  return draft;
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
