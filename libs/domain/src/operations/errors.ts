import type { OperationKind } from './operation.js';

const RPC_ERROR = /\bcode = (\w+)(?: desc = (.*))?/s;

/** The gRPC code in a message, and the driver's own words, which condition and Event wrap differently. */
export function parseError(message: string): { code?: string; detail: string } {
  const match = RPC_ERROR.exec(message);
  return { code: match?.[1], detail: match?.[2] ?? message };
}

const REFUSING_CODES: Record<OperationKind, string[]> = {
  resize: ['InvalidArgument', 'OutOfRange', 'NotFound'],
  modify: ['InvalidArgument'],
};

export const refuses = (kind: OperationKind, code: string | undefined): boolean =>
  code !== undefined && REFUSING_CODES[kind].includes(code);

/** A controller lost a race to write the claim. It tries again at once, and the driver had no part in it. */
export const isWriteConflict = (message: string): boolean =>
  /Operation cannot be fulfilled|the object has been modified/.test(message);

export type Cause = 'rate-limit' | 'secret' | 'detach';

interface Signature {
  cause: Cause | undefined;
  code?: string;
  /** All must occur. Providers' error codes come first; wording is the last resort. */
  patterns?: RegExp[];
}

const SIGNATURES: Signature[] = [
  // A limit on API calls passes in seconds, unlike one on changes to a disk.
  {
    cause: undefined,
    patterns: [/client rate limiter|rate limit token|\b(user)?rateLimitExceeded|RequestLimitExceeded/],
  },
  { cause: 'rate-limit', patterns: [/VolumeModificationRateExceeded/] },
  {
    cause: 'rate-limit',
    patterns: [/\b(modif|resiz|chang|updat)/i, /rate.?(limit|exceeded)|cool.?down|too (recent|frequent|soon|often)/i],
  },
  {
    cause: 'rate-limit',
    patterns: [/\b(modif|resiz|chang|updat)/i, /\b(wait|once|per|every|within|in)\b[^.]{0,30}\b\d+[ -]hours?\b/i],
  },
  { cause: 'rate-limit', patterns: [/in '?optimizing'? state|state '?optimizing/i] },
  {
    cause: 'secret',
    patterns: [
      /(?<!client )\bsecrets?\b(?! (access )?keys?\b)/i,
      /empty|missing|not found|not (be )?(provided|set|given|specified)|\bno\b|\bnil\b|required|not exist|(error|failed|cannot|could not) (to )?(get|fetch|read)/i,
    ],
  },
  { cause: 'detach', code: 'FailedPrecondition' },
  {
    cause: 'detach',
    patterns: [
      /OperationNotAllowed|InvalidResizeForLargeDisks|ChangeDiskSizeWhileAttachedNotAllowed|\bnot (allowed|supported|permitted|possible)|\bcan ?not|can't|\bunsupported|(?<!read[ -])\bonly\b|\bmust\b/i,
      /attached|\bin[ -]use\b|\bdetach|\boffline (volume )?(expan|resiz)|(expan|resiz)\w* (\w+ )?offline\b|\bonline (volume )?(expan|resiz)|deallocated|published/i,
    ],
  },
];

export function causeOf({ code, message }: { code?: string; message: string }): Cause | undefined {
  const { detail } = parseError(message);
  return SIGNATURES.find(
    (signature) =>
      (signature.code === undefined || signature.code === code) &&
      (signature.patterns ?? []).every((pattern) => pattern.test(detail)),
  )?.cause;
}
