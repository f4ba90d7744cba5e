import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Area, Scope } from '#domain/access/scope';

export const ROLES = ['read', 'operate', 'ingest'] as const;
export type Role = (typeof ROLES)[number];

export interface Grant extends Area {
  role: Role;
}

export interface Identity {
  name: string;
  /** False where the server asks for no token. */
  authenticated: boolean;
  grants: Grant[];
}

export interface Caller extends Identity {
  /** Where the caller holds the role that the route asks for. */
  scope: Scope;
}

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller | null;
  }
}

export const ALL_GRANTS: Grant[] = [{ role: 'operate' }, { role: 'ingest' }];

/** `operate` includes `read`. `ingest` includes nothing: a cluster's audit webhook need not read. */
export const scopeOf = (grants: Grant[], role: Role): Scope =>
  grants
    .filter((grant) => grant.role === role || (grant.role === 'operate' && role === 'read'))
    .map(({ clusters, namespaces }) => ({ clusters, namespaces }));

export const CurrentCaller = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<FastifyRequest>().caller,
);
