import { expect, test, vi } from 'vitest';
import { time } from './kubernetes/fields.js';
import { formatDuration, parseDuration } from './time.js';

test.each([
  ['0', 0],
  ['500ms', 500],
  ['1.5s', 1500],
  ['1h30m', 5_400_000],
  ['2w', 1_209_600_000],
  ['', null],
  ['10', null],
  ['5 m', null],
  ['-1s', null],
  ['999999d', null],
])('the duration %j is %j', (spelled, milliseconds) => expect(parseDuration(spelled)).toBe(milliseconds));

test.each([
  [40, '40ms'],
  [1540, '1.5s'],
  [59_999, '59s'],
  [90_000, '1m30s'],
  [7_200_000, '2h'],
  [273_600_000, '3d4h'],
])('%d ms is shown as %s', (milliseconds, shown) => expect(formatDuration(milliseconds)).toBe(shown));

test("a time without a zone is UTC, whatever the machine's zone", () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  const spellings = ['2026-01-15 09:20:00', '2026-01-15T09:20:00.000', '2026-01-15 10:20:00+01:00'];
  expect(spellings.map(time)).toEqual(spellings.map(() => Date.UTC(2026, 0, 15, 9, 20)));
  vi.unstubAllEnvs();
});
