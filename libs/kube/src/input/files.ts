import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError } from './input-error.js';
import { MAX_INPUT_SIZE, MEBIBYTE } from './limits.js';
import { sourceName, STANDARD_INPUT, unreadable } from './text.js';

const EXTENSION = /\.(?:ya?ml|json|jsonl|ndjson)$/i;

export const tooLarge = (file: string): InputError =>
  new InputError(
    sourceName(file),
    `the input passes the limit of ${MAX_INPUT_SIZE / MEBIBYTE / 1024} GiB; check a few namespaces at a time`,
  );

/** The files that the arguments stand for, each one once. */
export async function listFiles(paths: string[]): Promise<string[]> {
  const files = new Map<string, string>();
  let size = 0;
  for (const path of paths) {
    const isFolder = path !== STANDARD_INPUT && (await describe(path)).isDirectory();
    const found = isFolder ? await manifestsUnder(path) : [path];
    if (found.length === 0) throw new InputError(path, 'it holds no .yaml, .yml, .json, .jsonl or .ndjson file');
    for (const file of found) {
      if (files.has(resolve(file))) continue;
      files.set(resolve(file), file);
      if (file !== STANDARD_INPUT) size += (await describe(file)).size;
      if (size > MAX_INPUT_SIZE) throw tooLarge(file);
    }
  }
  return [...files.values()];
}

const refusing =
  (path: string) =>
  (error: unknown): never => {
    throw unreadable(path, error);
  };

const describe = (path: string): Promise<{ size: number; isDirectory(): boolean }> => stat(path).catch(refusing(path));

/** Hidden entries are passed over, and links to folders are not followed. */
async function manifestsUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(refusing(folder));
  const files: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.')) continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(await manifestsUnder(path));
    else if (EXTENSION.test(entry.name)) files.push([path]);
  }
  return files.flat();
}
