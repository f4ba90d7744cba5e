import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

test('the built program imports no package that an install leaves out', () => {
  const imported = ['dist/apps', 'dist/libs']
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => `${folder}/${String(file)}`))
    .filter((file) => file.endsWith('.js') && !file.startsWith('dist/apps/web'))
    .flatMap((file) => [
      ...readFileSync(file, 'utf8').matchAll(
        /(?:^import |^(?:import|export) .* from |\bimport\()'((?:@[\w-]+\/)?\w[\w.-]*)['/]/gm,
      ),
    ])
    .map(([, name]) => name);
  expect(imported).toContain('pg');
  expect([...new Set(imported)].filter((name) => !(name in dependencies))).toEqual([]);
});
