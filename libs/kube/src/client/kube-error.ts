export type KubeFailure =
  | 'kubeconfig'
  | 'credentials'
  | 'unreachable'
  | 'forbidden'
  | 'missing'
  | 'expired'
  | 'throttled'
  | 'malformed'
  | 'bad-event'
  | 'server';

/** A failure to read a cluster. The message is one line with the cause and, where there is one, the fix. */
export class KubeError extends Error {
  constructor(
    readonly failure: KubeFailure,
    message: string,
    /** How long the server asked to be left alone, in milliseconds. */
    readonly retryAfter = 0,
  ) {
    // Servers and plugins supply part of the text, which ends up in terminals.
    super(message.replace(/[\s\p{Cc}]+/gu, ' ').trim());
  }
}

export const failedWith = (error: unknown, ...failures: KubeFailure[]): error is KubeError =>
  error instanceof KubeError && failures.includes(error.failure);

/** Node reports a host with several unreachable addresses by a code and an empty message. */
export const causeOf = (error: unknown): string =>
  error instanceof Error ? error.message || ((error as NodeJS.ErrnoException).code ?? error.name) : String(error);
