import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '#api/http/paging';
import { record, text } from '#domain/kubernetes/fields';
import { SECOND } from '#domain/time';
import { messageOf, UserError } from '#platform/errors';
import { harmless } from '../terminal/text.js';

export type Query = Record<string, string | number | boolean | undefined>;

/** The server is away or busy, and asking again later may work. */
export class ServerAway extends UserError {}

const PATIENCE = 60 * SECOND;
const PAGE_SIZE = 1000;
const MAX_BUSY_RETRIES = 5;

/** The REST API of a running voltrail. */
export class Client {
  private readonly base: URL;
  private readonly headers: Record<string, string> = {};

  constructor(
    server: string,
    token: string | undefined,
    /** Ends every request. */
    private readonly signal?: AbortSignal,
  ) {
    const address = `${server.includes('://') ? '' : 'http://'}${server.trim().replace(/\/*$/, '/')}`;
    const base = URL.canParse(address) ? new URL(address) : undefined;
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password || base.search) {
      throw new UserError('Give --server or VOLTRAIL_URL as http(s)://host:port, and a token as VOLTRAIL_API_TOKEN.');
    }
    if (token && !/^[!-~]+$/.test(token)) throw new UserError('VOLTRAIL_API_TOKEN must be one word of ASCII.');
    this.base = base;
    if (token) this.headers.authorization = `Bearer ${token}`;
  }

  async get<Body>(path: string, query: Query = {}): Promise<Body> {
    const response = await this.open(path, query, 'application/json');
    return (await response.json().catch((error: unknown) => this.lost(error))) as Body;
  }

  /** The items of a list, through all of its pages. */
  async list<Item>(path: string, query: Query = {}): Promise<Item[]> {
    const items: Item[] = [];
    for (let cursor: string | null | undefined; cursor !== null;) {
      const page: Page<Item> = await this.get(path, { ...query, limit: PAGE_SIZE, cursor });
      if (!Array.isArray(page.items)) throw this.notVoltrail();
      items.push(...page.items);
      cursor = page.next ?? null;
    }
    return items;
  }

  async *download(path: string, query: Query): AsyncGenerator<string> {
    const { body } = await this.open(path, query, 'text/csv');
    try {
      yield* body?.pipeThrough(new TextDecoderStream('utf-8', { ignoreBOM: true })) ?? [];
    } catch (error) {
      this.lost(error);
    }
  }

  private async open(path: string, query: Query, type: string, retries = MAX_BUSY_RETRIES): Promise<Response> {
    const url = new URL(path, this.base);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const response = await this.send(url);
    if (response.ok && response.headers.get('content-type')?.startsWith(type)) return response;

    const detail = text(record(await response.json().catch(() => undefined)).detail);
    const said = harmless(detail ?? `${this.base.href} answered ${response.status}`).replace(/\.?$/, '.');
    if (response.status === 429 && retries > 0) {
      const pause = Math.min((Number(response.headers.get('retry-after')) || 1) * SECOND, PATIENCE);
      await sleep(pause, undefined, { signal: this.signal });
      return this.open(path, query, type, retries - 1);
    }
    if (response.status === 429 || response.status >= 500) throw new ServerAway(said);
    if (response.status === 401) throw new UserError(`${said} Put a valid token into VOLTRAIL_API_TOKEN.`);
    throw detail === undefined ? this.notVoltrail() : new UserError(said);
  }

  /** Patience ends with the headers, since a long report may take its time. A redirect could lead the token astray. */
  private async send(url: URL): Promise<Response> {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(new Error('no answer within a minute')), PATIENCE);
    const signal = AbortSignal.any([silence.signal, ...(this.signal ? [this.signal] : [])]);
    try {
      return await fetch(url, { headers: this.headers, redirect: 'manual', signal });
    } catch (error) {
      throw new ServerAway(
        `Cannot reach ${this.base.href} (${causeOf(error)}). Start voltrail up, or set --server or VOLTRAIL_URL.`,
      );
    } finally {
      clearTimeout(timer);
    }
  }

  private lost(error: unknown): never {
    throw new ServerAway(`The answer from ${this.base.href} broke off (${causeOf(error)}). Try again.`);
  }

  private notVoltrail(): UserError {
    return new UserError(`${this.base.href} does not answer as voltrail does. Check --server or VOLTRAIL_URL.`);
  }
}

const causeOf = (error: unknown): string => messageOf((error instanceof Error && error.cause) || error);
