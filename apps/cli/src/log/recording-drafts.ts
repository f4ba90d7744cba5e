import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { isAuditDraft } from '#domain/audit/record';
import type { EntryDraft } from '#domain/log/entry';
import { InputError } from '#kube/input/input-error';
import { readRecordingLine } from '#kube/input/recording';
import { startProgress } from '../progress.js';
import type { InputFile } from './input-file.js';

export async function* draftsInFileOrder(input: InputFile, progressLabel: string): AsyncGenerator<EntryDraft> {
  let line = 0;
  let found = false;
  for await (const lines of input.lines(progressLabel)) {
    for (const text of lines) {
      const read = readRecordingLine(input.source, ++line, text);
      if (!read) continue;
      if (read.draft.type === 'AUDIT' && !isAuditDraft(read.draft)) {
        throw new InputError(
          input.source,
          'this is no AUDIT entry as voltrail exports it; import the audit log itself',
          line,
        );
      }
      found = true;
      yield read.draft;
    }
  }
  if (!found) throw new InputError(input.source, 'it records no change to a storage object');
}

/** Sorts by time, and keeps the order of lines with equal times. The drafts wait on disk: memory holds only their places. */
export async function* draftsByTime(input: InputFile): AsyncGenerator<EntryDraft> {
  const file = openSync(input.scratch('drafts'), 'w+');
  try {
    const places: { observedAt: number; position: number; length: number }[] = [];
    let position = 0;
    for await (const draft of draftsInFileOrder(input, 'Sorting')) {
      const bytes = Buffer.from(JSON.stringify(draft));
      writeFileSync(file, bytes);
      places.push({ observedAt: draft.observedAt, position, length: bytes.length });
      position += bytes.length;
    }
    const progress = startProgress('Importing');
    for (const [index, place] of places.sort((a, b) => a.observedAt - b.observedAt).entries()) {
      const bytes = Buffer.allocUnsafe(place.length);
      readSync(file, bytes, 0, place.length, place.position);
      progress.update(index, places.length);
      yield JSON.parse(bytes.toString()) as EntryDraft;
    }
    progress.done();
  } finally {
    closeSync(file);
  }
}
