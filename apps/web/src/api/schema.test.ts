import openapiTS, { astToString } from 'openapi-typescript';
import { format } from 'prettier';
import { expect, it } from 'vitest';

const HEADER = '// Generated from docs/openapi.json. To refresh: npx vitest run apps/web/src/api --update\n\n';

it('has the types of the present OpenAPI document', async () => {
  const ast = await openapiTS(new URL('../../../../docs/openapi.json', import.meta.url));
  // Without its comments, the file changes only when a type does.
  const types = astToString(ast, { formatOptions: { removeComments: true } });
  const text = await format(HEADER + types, { parser: 'typescript', printWidth: 120, singleQuote: true });
  await expect(text).toMatchFileSnapshot('./schema.d.ts');
});
