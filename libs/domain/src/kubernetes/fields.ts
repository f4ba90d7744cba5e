import type { KubeObject } from './objects.js';

// Readers that treat a field which is absent, null or of another type alike, as Kubernetes' own decoding nearly does.

const EMPTY: KubeObject = Object.freeze({});

export const isRecord = (value: unknown): value is KubeObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const record = (value: unknown): KubeObject => (isRecord(value) ? value : EMPTY);

export const records = (value: unknown): KubeObject[] => (Array.isArray(value) ? value.filter(isRecord) : []);

/** Non-empty text. What cannot be stored is replaced: NUL, unpaired surrogates, and the record and unit separators. */
export function text(value: unknown): string | undefined {
  if (typeof value !== 'string' || value === '') return undefined;
  return UNSTORABLE.test(value) ? value.replace(new RegExp(UNSTORABLE, 'gu'), '\uFFFD') : value;
}
// oxlint-disable-next-line no-control-regex
const UNSTORABLE = /[\0\u001E\u001F\p{Surrogate}]/u;

export const texts = (value: unknown): string[] =>
  Array.isArray(value) ? value.flatMap((item) => text(item) ?? []) : [];

export function textMap(value: unknown): Record<string, string> {
  return Object.fromEntries(
    Object.entries(record(value)).map(([key, item]) => [
      text(key) ?? '',
      text(typeof item === 'object' ? '' : String(item as string)) ?? '',
    ]),
  );
}

export const integer = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) ? (value as number) : undefined;

/** A count in an object that someone may have typed, with quotes. */
export const countIn = (value: unknown): number | undefined =>
  integer(typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value);

const ZONELESS = /[ Tt]\d\d?:\d\d:[\d.]+$/;
const YEAR_10000 = 253_402_300_800_000;

/** Milliseconds since 1970. Go's zero time, which stands for "never", reads as absent. */
export function time(value: unknown): number | undefined {
  if (typeof value !== 'string') return undefined;
  // YAML lets a time leave out its zone, and then means UTC.
  const parsed = Date.parse(value.endsWith('Z') || !ZONELESS.test(value) ? value : `${value}Z`);
  return parsed > 0 && parsed < YEAR_10000 ? parsed : undefined;
}

const MAX_MESSAGE_LENGTH = 2000;

/** A message, cut to a length that is worth carrying around. The log has all of it. */
export const clip = (message: string | undefined): string | undefined =>
  message !== undefined && message.length > MAX_MESSAGE_LENGTH
    ? text(`${message.slice(0, MAX_MESSAGE_LENGTH)}…`)
    : message;
