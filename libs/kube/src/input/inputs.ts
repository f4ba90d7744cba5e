import { isRecord } from '#domain/kubernetes/fields';
import { isChange } from '#domain/log/entry';
import { cutIntoBatches } from './batches.js';
import { DUMP_COMMAND } from './documents.js';
import { listFiles, tooLarge } from './files.js';
import { InputError } from './input-error.js';
import { MAX_INPUT_SIZE, MAX_OBJECTS } from './limits.js';
import { readManifests } from './manifests.js';
import { readChange, readRecordingLine, type RecordedChange } from './recording.js';
import { Snapshot } from './snapshot.js';
import { findFlaw, nameOf } from './soundness.js';
import { readText, sourceName, splitLines } from './text.js';

/** What a set of files holds: the state of objects at one moment, their changes over time, or both. */
export interface Inputs {
  sources: string[];
  snapshot: Snapshot;
  changes: RecordedChange[];
}

/** Enough to hold a recording's first line up to its `observedAt`, even with the keys sorted. */
const HEAD_LENGTH = 65_536;

/** Reads files, folders and standard input (`-`). Each file is told by its content, whatever its name. */
export async function readInputs(paths: string[]): Promise<Inputs> {
  const files = await listFiles(paths);
  const inputs: Inputs = { sources: paths.map(sourceName), snapshot: new Snapshot(), changes: [] };
  let size = 0;
  for (const file of files) {
    const source = sourceName(file);
    const text = readText(file, (count) => (size += count));
    const head = await readHead(text);
    if (head.trim() === '') {
      throw new InputError(
        source,
        `it is empty; if kubectl failed, see its message, and give the output of: ${DUMP_COMMAND}`,
      );
    }
    const pieces = (async function* () {
      yield head;
      for await (const piece of text) {
        if (size > MAX_INPUT_SIZE) throw tooLarge(file);
        refuseTooMany(inputs, source);
        yield piece;
      }
    })();
    try {
      await (isRecording(head) ? addRecording : addManifests)(inputs, source, pieces);
    } finally {
      await text.return(undefined);
    }
    refuseTooMany(inputs, source);
  }
  return inputs;
}

async function readHead(text: AsyncIterator<string, void>): Promise<string> {
  let head = '';
  while (head.length < HEAD_LENGTH) {
    const piece = await text.next();
    if (piece.done) break;
    head += piece.value;
  }
  return head;
}

function isRecording(head: string): boolean {
  const first = /^[ \t]*([^#/`\s].*)/m.exec(head)?.[1] ?? '';
  if (/^\{ *"(?:observedAt|seq|type)"/.test(first)) return true;
  return first.startsWith('{') && /"observedAt" *:/.test(first) && !/"items" *: *\[/.test(first);
}

function refuseTooMany({ snapshot, changes }: Inputs, source: string): void {
  if (snapshot.size + changes.length <= MAX_OBJECTS) return;
  const fix = changes.length > 0 ? 'use voltrail import for a recording this long' : 'check a few namespaces at a time';
  throw new InputError(source, `the input passes the limit of ${MAX_OBJECTS} storage objects or changes; ${fix}`);
}

async function addRecording(inputs: Inputs, source: string, pieces: AsyncIterable<string>): Promise<void> {
  let line = 0;
  for await (const lines of splitLines(source, pieces)) {
    for (const text of lines) addChange(inputs, readRecordingLine(source, ++line, text), source, line);
  }
}

async function addManifests(inputs: Inputs, source: string, pieces: AsyncIterable<string>): Promise<void> {
  for await (const batch of cutIntoBatches(source, pieces)) {
    for (const object of await readManifests(batch)) {
      // A recording that went through a pretty-printer, or into an array.
      const recorded = object.kind === undefined ? isRecord(object.object) : 'observedAt' in object;
      if (recorded) addChange(inputs, readChange(object, source), source);
      else inputs.snapshot.add(object);
    }
  }
}

function addChange(inputs: Inputs, change: RecordedChange | null, source: string, line?: number): void {
  if (!change) return;
  const { draft, exported } = change;
  if (isChange(draft)) {
    const flaw = findFlaw(draft.object);
    if (flaw && !exported) throw new InputError(source, `${nameOf(draft.object)}: ${flaw.message}`, line);
  }
  inputs.changes.push({ draft, exported });
}
