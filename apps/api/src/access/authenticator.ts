import { UnauthorizedException } from '@nestjs/common';
import { decodeJwt } from 'jose';
import type { AccessSettings } from './access-settings.js';
import { ALL_GRANTS, type Identity } from './caller.js';
import { Issuer } from './issuer.js';
import { StaticTokens } from './static-tokens.js';

const ANONYMOUS: Identity = { name: 'anonymous', authenticated: false, grants: ALL_GRANTS };

/** Unverified: it only chooses among the configured issuers. */
function claimedIssuer(token: string): string | undefined {
  try {
    return decodeJwt(token).iss;
  } catch {
    return undefined;
  }
}

export class Authenticator {
  private readonly tokens: StaticTokens;
  private readonly issuers: Map<string | undefined, Issuer>;

  constructor(apiToken: string | undefined, access: AccessSettings) {
    this.tokens = new StaticTokens(apiToken, access.tokens);
    this.issuers = new Map(access.issuers.map((issuer) => [issuer.url, new Issuer(issuer)]));
  }

  get enabled(): boolean {
    return this.tokens.size + this.issuers.size > 0;
  }

  async identify(authorization = ''): Promise<Identity> {
    if (!this.enabled) return ANONYMOUS;
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) throw new UnauthorizedException('This server asks for a token: send "Authorization: Bearer TOKEN"');
    const identity = this.tokens.identify(token) ?? (await this.issuers.get(claimedIssuer(token))?.identify(token));
    if (!identity) throw new UnauthorizedException('The token is not known here, and is from no configured issuer');
    return identity;
  }
}
