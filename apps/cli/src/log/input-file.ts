import { createReadStream, createWriteStream, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { record } from '#domain/kubernetes/fields';
import { exportedCluster } from '#event-log/export-format';
import { InputError } from '#kube/input/input-error';
import { MEBIBYTE } from '#kube/input/limits';
import { readText, sourceName, splitLines, STANDARD_INPUT, unreadable } from '#kube/input/text';
import { startProgress } from '../progress.js';

export type Format = { kind: 'export'; cluster: string } | { kind: 'recording' | 'audit' };

/**
 * Input that can be read more than once, and at the disk's pace: a pipe or a `.gz` file is first copied to a temporary
 * file. So no transaction waits for whatever writes the pipe, which may need the same database.
 */
export class InputFile {
  private directory?: string;
  private path: string;
  readonly source: string;

  private constructor(file: string) {
    this.path = file;
    this.source = sourceName(file);
  }

  static async open(file: string): Promise<InputFile> {
    const input = new InputFile(file);
    if (file === STANDARD_INPUT && process.stdin.isTTY)
      throw new InputError(input.source, 'it is a terminal; pipe a file into it');
    try {
      const isCompressed = file.endsWith('.gz');
      if (file !== STANDARD_INPUT && statSync(file).isFile() && !isCompressed) return input;
      input.path = input.scratch('input');
      const bytes = file === STANDARD_INPUT ? process.stdin : createReadStream(file);
      await pipeline([bytes, ...(isCompressed ? [createGunzip()] : []), createWriteStream(input.path)]);
      return input;
    } catch (error) {
      const { code = '', syscall } = error as NodeJS.ErrnoException;
      if (code.startsWith('Z_')) throw new InputError(input.source, 'it is cut off or is not gzip; copy it again');
      if (syscall === 'write' || syscall === 'mkdtemp') {
        throw new InputError(
          input.source,
          `cannot be copied to ${tmpdir()} (${code}); point TMPDIR at a disk with room`,
        );
      }
      throw unreadable(file, error);
    }
  }

  /** A path for a file that is removed when the process ends. */
  scratch(name: string): string {
    if (this.directory === undefined) {
      const directory = (this.directory = mkdtempSync(join(tmpdir(), 'voltrail-')));
      process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
      // Ending by a signal would skip that.
      process.once('SIGINT', () => process.exit(130)).once('SIGTERM', () => process.exit(143));
    }
    return join(this.directory, name);
  }

  async *lines(progressLabel: string): AsyncGenerator<string[]> {
    const progress = startProgress(`${progressLabel} (MiB)`);
    const total = Math.ceil(statSync(this.path).size / MEBIBYTE);
    let bytes = 0;
    const onBytes = (count: number): void => progress.update(Math.floor((bytes += count) / MEBIBYTE), total);
    try {
      yield* splitLines(this.source, readText(this.path, onBytes));
    } finally {
      progress.done();
    }
  }

  /** Told from the first line that is no comment. */
  async format(): Promise<Format> {
    for await (const lines of this.lines('Reading')) {
      const first = lines.find((line) => !/^\s*(#|$)/.test(line));
      if (first !== undefined) return formatOf(first);
    }
    throw new InputError(this.source, 'it is empty; check the command that wrote it');
  }
}

function formatOf(line: string): Format {
  try {
    const fields = record(JSON.parse(line));
    const cluster = exportedCluster(fields);
    if (cluster !== undefined) return { kind: 'export', cluster };
    return { kind: 'observedAt' in fields || 'object' in fields ? 'recording' : 'audit' };
  } catch {
    const cluster = /^\{"seq":\d+,"cluster":"([\w.-]+)"/.exec(line)?.[1];
    if (cluster !== undefined) return { kind: 'export', cluster };
    return { kind: line.includes('"observedAt"') ? 'recording' : 'audit' };
  }
}
