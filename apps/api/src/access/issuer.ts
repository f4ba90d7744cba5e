import { ServiceUnavailableException, UnauthorizedException } from '@nestjs/common';
import { errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { texts } from '#domain/kubernetes/fields';
import type { IssuerSettings } from './access-settings.js';
import type { Identity } from './caller.js';
import { issuerKeys } from './issuer-keys.js';

const CLOCK_TOLERANCE_SECONDS = 30;

/** The groups that Kubernetes gives a service account. Its token does not list them. */
function serviceAccountGroups(payload: JWTPayload): string[] {
  const namespace = /^system:serviceaccount:([^:]+):[^:]+$/.exec(payload.sub ?? '')?.[1];
  return namespace && 'kubernetes.io' in payload
    ? ['system:serviceaccounts', `system:serviceaccounts:${namespace}`]
    : [];
}

/** An OpenID Connect issuer. Its grants are its own: a user of the same name at another issuer gets none of them. */
export class Issuer {
  private readonly keys: JWTVerifyGetKey;

  constructor(private readonly settings: IssuerSettings) {
    this.keys = issuerKeys(settings);
  }

  async identify(token: string): Promise<Identity> {
    const { usernameClaim, groupsClaim, grants } = this.settings;
    const payload = await this.verify(token);
    const name = payload[usernameClaim];
    if (typeof name !== 'string' || name === '') {
      throw new UnauthorizedException(`The token has no "${usernameClaim}" claim, which names the user`);
    }
    if (usernameClaim === 'email' && [false, 'false'].includes(payload.email_verified as string)) {
      throw new UnauthorizedException("The token's email address is not verified");
    }
    const groups = [...texts([payload[groupsClaim]].flat()), ...serviceAccountGroups(payload)];
    return {
      name,
      authenticated: true,
      grants: grants
        .filter(({ user, group }) => user === name || (group !== undefined && groups.includes(group)))
        .map(({ role, clusters, namespaces }) => ({ role, clusters, namespaces })),
    };
  }

  private async verify(token: string): Promise<JWTPayload> {
    const { url: issuer, audience } = this.settings;
    try {
      const options = { issuer, audience, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
      return (await jwtVerify(token, this.keys, options)).payload;
    } catch (error) {
      if (error instanceof ServiceUnavailableException) throw error;
      if (error instanceof errors.JWTExpired) throw new UnauthorizedException('The token has expired; get a new one');
      if (error instanceof errors.JWTClaimValidationFailed && error.claim === 'aud') {
        throw new UnauthorizedException(`The token is not for this server; ask for one with the audience ${audience}`);
      }
      throw new UnauthorizedException(`The token is not valid: ${(error as Error).message}`);
    }
  }
}
