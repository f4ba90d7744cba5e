import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { DecodeStream } from 'encoding-sniffer';
import { InputError } from './input-error.js';
import { MAX_LINE_LENGTH, MEBIBYTE } from './limits.js';

export const STANDARD_INPUT = '-';

export const sourceName = (file: string): string => (file === STANDARD_INPUT ? 'standard input' : file);

export function unreadable(file: string, error: unknown): InputError {
  const { errno, message } = error as NodeJS.ErrnoException;
  const cause = getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
  return new InputError(sourceName(file), `cannot be read (${cause}); check the path and its permissions`);
}

/** The text of a file or of standard input, in pieces. It is UTF-8 unless a byte-order mark says UTF-16. */
export async function* readText(file: string, onBytes?: (count: number) => void): AsyncGenerator<string> {
  const bytes: Readable = file === STANDARD_INPUT ? process.stdin : createReadStream(file, { highWaterMark: MEBIBYTE });
  const text = pipeline(bytes, new DecodeStream({ transportLayerEncodingLabel: 'utf-8' }), () => {});
  if (onBytes) bytes.on('data', (chunk: Buffer | string) => onBytes(chunk.length));
  try {
    yield* text as AsyncIterable<string>;
  } catch (error) {
    throw unreadable(file, error);
  }
}

/** The whole lines that each piece of text completes, without their line feeds. */
export async function* splitLines(source: string, pieces: AsyncIterable<string>): AsyncGenerator<string[]> {
  let rest = '';
  let count = 0;
  for await (const piece of pieces) {
    const lines = piece.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    if (lines[0].length > MAX_LINE_LENGTH) {
      const problem = `it is longer than the limit of ${MAX_LINE_LENGTH / MEBIBYTE} MiB; a recording has one change on each line`;
      throw new InputError(source, problem, count + 1);
    }
    rest = lines.pop() ?? '';
    count += lines.length;
    yield lines;
  }
  if (rest !== '') yield [rest];
}
