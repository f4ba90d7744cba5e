import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject, type SchemaObject } from '@nestjs/swagger';
import { z } from 'zod';
import { problemSchema } from '../http/problem.js';

const DESCRIPTION =
  'The history of Kubernetes volumes: every version of each claim, its resizes and modifies step by step, and which ' +
  'of them are stuck. Each route names the role that it needs in `x-role`.';

/** zod closes every object of an answer, yet later versions may add fields, and clients must accept them. */
const opened = (document: OpenAPIObject): OpenAPIObject =>
  JSON.parse(JSON.stringify(document), (key, value: unknown) =>
    key === 'additionalProperties' && value === false ? undefined : value,
  ) as OpenAPIObject;

export function createDocument(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setTitle('voltrail')
    .setDescription(DESCRIPTION)
    .setVersion('1')
    .setLicense('Apache-2.0', 'https://www.apache.org/licenses/LICENSE-2.0')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: undefined })
    .build();
  const Problem = z.toJSONSchema(z.object(problemSchema.shape), { target: 'openapi-3.0' }) as SchemaObject;
  base.components = { ...base.components, schemas: { Problem } };
  return opened(SwaggerModule.createDocument(app, base, { operationIdFactory: (_controller, method) => method }));
}

export function serveDocument(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => createDocument(app), {
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    customSiteTitle: 'voltrail API',
    // By default the page sends the document's address to an outside validator.
    swaggerOptions: { validatorUrl: null, layout: 'BaseLayout' },
  });
}
