import { Logger, ServiceUnavailableException } from '@nestjs/common';
import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey } from 'jose';
import { Agent, fetch } from 'undici';
import { z } from 'zod';
import { SECOND } from '#domain/time';
import { secureUrl, type IssuerSettings } from './access-settings.js';
import { readSetting } from './static-tokens.js';

const TIMEOUT = 5 * SECOND;
/** An issuer that failed is left alone for this long, however many tokens name it. */
const PAUSE = 5 * SECOND;
const MAX_RESPONSE_BYTES = 2 ** 20;

const logger = new Logger('Access');

const isTokensFault = (error: unknown): boolean =>
  error instanceof errors.JWKSNoMatchingKey ||
  error instanceof errors.JWKSMultipleMatchingKeys ||
  error instanceof errors.JOSENotSupported;

/** An issuer's signing keys. They are found on first use, so that an issuer that is down does not stop the start. */
export function issuerKeys({ url, jwksUrl, caFile, tokenFile }: IssuerSettings): JWTVerifyGetKey {
  const ca = caFile && readSetting(caFile, 'access.issuers');
  const dispatcher = new Agent({ connect: { ca }, maxResponseSize: MAX_RESPONSE_BYTES });
  // Read for each request, since the kubelet rotates it.
  const credentials = (): Record<string, string> =>
    tokenFile ? { authorization: `Bearer ${readSetting(tokenFile, 'access.issuers').trim()}` } : {};
  credentials();

  async function get(address: string): Promise<unknown> {
    const signal = AbortSignal.timeout(TIMEOUT);
    const response = await fetch(address, { dispatcher, signal, redirect: 'error', headers: credentials() });
    if (response.ok) return response.json();
    await response.body?.cancel();
    throw new Error(`${address} answered ${response.status}`);
  }

  async function discover(): Promise<JWTVerifyGetKey> {
    const document = z.object({ issuer: z.literal(url), jwks_uri: secureUrl });
    const address =
      jwksUrl ?? document.parse(await get(`${url.replace(/\/$/, '')}/.well-known/openid-configuration`)).jwks_uri;
    return createRemoteJWKSet(new URL(address), { [customFetch]: async () => Response.json(await get(address)) });
  }

  let keys: Promise<JWTVerifyGetKey> | undefined;
  let pausedUntil = 0;
  const unavailable = new ServiceUnavailableException(
    `The signing keys of ${url} cannot be fetched; the server's log says why`,
  );

  return async (header, token) => {
    if (Date.now() < pausedUntil) throw unavailable;
    try {
      keys ??= discover();
      return await (
        await keys
      )(header, token);
    } catch (error) {
      if (isTokensFault(error)) throw error;
      const { message } = ((error as Error).cause ?? error) as Error;
      const cause = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : message;
      logger.warn(`Cannot fetch the signing keys of ${url}: ${cause}. Check url, jwksUrl, caFile and tokenFile`);
      keys = undefined;
      pausedUntil = Date.now() + PAUSE;
      throw unavailable;
    }
  };
}
