import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { UserError } from '#platform/errors';
import type { Settings } from '#platform/settings';
import { limitsOf } from '../http/limits.js';
import { accessOf } from './access-settings.js';
import { Authenticator } from './authenticator.js';
import { installGate } from './gate.js';
import { isLoopback, isOwnHost } from './hosts.js';

/** Throws a `UserError` for access settings that are wrong or unsafe. It needs no database, so call it first. */
export function checkAccess(settings: Settings): Authenticator {
  const authenticator = new Authenticator(settings.apiToken, accessOf(settings));
  if (authenticator.enabled || settings.allowUnauthenticated || isLoopback(settings.host)) return authenticator;
  throw new UserError(
    `Refusing to serve on ${settings.host} without authentication. Set VOLTRAIL_API_TOKEN, configure access.tokens ` +
      'or access.issuers, or pass --allow-unauthenticated to let anyone who can reach it read and operate.',
  );
}

export async function protect(
  app: NestFastifyApplication,
  authenticator: Authenticator,
  settings: Settings,
): Promise<void> {
  const publicUrls = settings.publicUrl ? [new URL(settings.publicUrl)] : [];
  app.useSecurityHeaders({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: ["'self'"],
        styleSrc: ["'self'", "'unsafe-inline'"],
        imgSrc: ["'self'", 'data:'],
        objectSrc: ["'none'"],
        baseUri: ["'self'"],
        formAction: ["'self'"],
        frameAncestors: ["'none'"],
      },
    },
    xFrameOptions: { action: 'deny' },
    strictTransportSecurity: { includeSubDomains: false },
  });
  // With tokens too: a single sign-on proxy turns a browser's cookie into one.
  app.enableCsrfProtection({ trustedOrigins: publicUrls.map(({ origin }) => origin) });

  const server = app.getHttpAdapter().getInstance() as FastifyInstance;
  const limits = limitsOf(settings);
  server.addHook('onRoute', (route) => {
    if (route.config?.access === 'ingest') route.bodyLimit = limits.ingestBodyBytes;
  });
  const names = [...accessOf(settings).hosts, ...publicUrls.map(({ hostname }) => hostname)];
  await installGate(server, authenticator, (host) => isOwnHost(host, settings.host, names), limits);
}
