import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { removeDirectory, temporaryDirectory } from '../../../test/support/processes.js';
import { ConfigFile } from './config-file.js';

const directory = temporaryDirectory();
afterAll(() => removeDirectory(directory));

const path = join(directory, 'voltrail.yaml');
const schema = z.strictObject({ note: z.string().default('none') });

function limitsIn(content: string | Buffer) {
  writeFileSync(path, content);
  return ConfigFile.load(path).section('limits', schema);
}

const clean = 'limits:\n  note: größer\n';

test.each([
  ['plain', clean],
  ['a byte order mark and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
  ['UTF-16 from PowerShell', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
  ['document markers', `---\n${clean}---\n`],
  ['a merge key', 'rules: &shared {note: größer}\nlimits: {<<: *shared}'],
  ['JSON', '{"limits": {"note": "größer"}}'],
])('reads a file as it was saved: %s', (_name, content) => {
  expect(limitsIn(content)).toEqual({ note: 'größer' });
});

test.each(['', '# nothing yet\n', 'limits:\n'])('%j gives the defaults', (content) => {
  expect(limitsIn(content)).toEqual({ note: 'none' });
});

test.each([
  ['limit: {}', 'there is no section "limit"'],
  ['- limits', 'must be a YAML mapping'],
  ['limits: {}\n---\nrules: {}', 'several YAML documents'],
  ['limits: {}\nlimits: {}', 'on line 2'],
  ['limits: {note: 1}', 'limits.note: '],
])('%j is refused', (content, message) => {
  expect(() => limitsIn(content)).toThrow(message);
});

test('a syntax error does not quote the file, which may hold tokens', () => {
  const load = () => limitsIn('access:\n  token: hunter2\n\tlimits: {}');
  expect(load).toThrow('on line 3');
  expect(load).not.toThrow('hunter2');
});

test('a file that is named must exist', () => {
  expect(() => ConfigFile.load(undefined, { VOLTRAIL_CONFIG: join(directory, 'absent') })).toThrow('Cannot read');
});
