import { createHash } from 'node:crypto';
import { DAY, SECOND } from '#domain/time';
import type { SlackMessage } from './markup.js';

export interface PostResult {
  /** `refused` will not get better by itself; `error` may, and its message may have arrived. */
  outcome: 'delivered' | 'rate-limited' | 'refused' | 'error';
  status: number | null;
  error: string | null;
  retryAfter?: number;
}

/** A Slack incoming webhook. Its URL is the credential, so nothing that leaves this class holds any of it. */
export class Webhook {
  readonly #url: string;
  /** The same for all names of one URL. */
  readonly destination: string;

  constructor(
    readonly name: string,
    url: string,
  ) {
    this.#url = url;
    this.destination = createHash('sha256').update(url).digest('hex').slice(0, 16);
  }

  async post(message: SlackMessage, timeout: number): Promise<PostResult> {
    try {
      const response = await fetch(this.#url, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(message),
        redirect: 'manual',
        signal: AbortSignal.timeout(timeout),
      });
      const { ok, status, headers } = response;
      const code = await this.errorCode(response);
      if (ok) return { outcome: 'delivered', status, error: null };
      const error = `HTTP ${status}${code ? ` ${code}` : ''}`;
      const retryAfter = readRetryAfter(headers.get('retry-after'));
      if (status === 429) return { outcome: 'rate-limited', status, error, retryAfter };
      return { outcome: status >= 500 || status === 408 ? 'error' : 'refused', status, error, retryAfter };
    } catch (error) {
      return { outcome: 'error', status: null, error: describeFailure(error, timeout) };
    }
  }

  /** Slack's errors are single words. Any other body is dropped, since a proxy's error page may quote the URL. */
  private async errorCode({ body }: Response): Promise<string | undefined> {
    for await (const chunk of body ?? []) {
      const word = Buffer.from(chunk as Uint8Array).toString();
      return /^[a-z_]{1,64}$/.test(word) && !this.#url.includes(word) ? word : undefined;
    }
    return undefined;
  }
}

/** Seconds, or a date. */
function readRetryAfter(header: string | null): number | undefined {
  if (!header) return undefined;
  const wait = /^\d+$/.test(header) ? Number(header) * SECOND : Date.parse(header) - Date.now();
  return wait > 0 ? Math.min(wait, DAY) : undefined;
}

/** By the code alone: the messages of network errors name the address. */
function describeFailure(error: unknown, timeout: number): string {
  const { name, cause } = error as { name?: string; cause?: { code?: string } };
  if (name === 'TimeoutError') return `no answer within ${timeout / SECOND}s`;
  return `the connection failed${cause?.code ? ` (${cause.code})` : ''}`;
}
