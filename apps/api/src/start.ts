import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { ENTITIES } from '#event-log/entities';
import { createApplication } from '#platform/application';
import type { Settings } from '#platform/settings';
import { checkAccess, protect } from './access/protect.js';
import { ApiModule } from './api.module.js';
import { limitsOf } from './http/limits.js';
import { ProblemFilter } from './http/problem.filter.js';
import { sendProblem, validationPipe } from './http/problem.js';
import { serveDocument } from './openapi/document.js';

const MAX_PATH_PARAMETER = 1024;
/** For a request to arrive whole. It does not limit the answer. */
const REQUEST_TIMEOUT = 60_000;

/** Throws a `UserError` for settings that the API would refuse. It needs no database. */
export function checkApiSettings(settings: Settings): void {
  checkAccess(settings);
  limitsOf(settings);
}

/** The API, not yet listening. */
export async function createApi(settings: Settings): Promise<NestFastifyApplication> {
  const authenticator = checkAccess(settings);
  const limits = limitsOf(settings);
  const app = await createApplication(ApiModule, settings, {
    entities: ENTITIES,
    fastify: {
      bodyLimit: limits.bodyBytes,
      requestTimeout: REQUEST_TIMEOUT,
      routerOptions: { maxParamLength: MAX_PATH_PARAMETER },
      // The router refuses these before any hook has set the security headers, so the answer repeats nothing of the path.
      frameworkErrors: (error, _request, reply) =>
        sendProblem(
          reply,
          error.statusCode ?? 400,
          `The path is not percent-encoded properly, or a part of it is over ${MAX_PATH_PARAMETER} characters`,
        ),
    },
  });
  await protect(app, authenticator, settings);
  app.useGlobalPipes(validationPipe);
  app.useGlobalFilters(new ProblemFilter(settings.databaseUrl, limits));
  serveDocument(app);
  return app;
}

export async function startApi(settings: Settings): Promise<NestFastifyApplication> {
  const app = await createApi(settings);
  try {
    await app.listen(settings.port, settings.host);
    return app;
  } catch (error) {
    await app.close();
    throw error;
  }
}
