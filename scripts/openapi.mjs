// Writes docs/openapi.json from the build. With --release, also the frozen copy that later versions must stay true to.
import { writeFileSync } from 'node:fs';
import { format } from 'prettier';
import { documentOffline } from '#api/openapi/offline';

const text = await format(JSON.stringify(await documentOffline()), { parser: 'json', printWidth: 120 });
const files = [
  'docs/openapi.json',
  ...(process.argv.includes('--release') ? ['test/fixtures/openapi-released.json'] : []),
];
for (const file of files) writeFileSync(new URL(`../${file}`, import.meta.url), text);
