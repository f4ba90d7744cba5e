import fc from 'fast-check';
import { expect, test } from 'vitest';
import { objectDraft } from '#domain/log/drafts';
import { HOUR } from '#domain/time';
import { TRACE_FILES, traceDrafts } from '../support/histories.js';
import { inspect } from '../support/scenario.js';

const ODD_VALUES = [
  null,
  0,
  -1,
  1e308,
  true,
  '',
  '\u0000',
  '__proto__',
  'constructor',
  '9999-12-31T23:59:59Z',
  '0001-01-01T00:00:00Z',
  [],
  [null],
  {},
  { toString: 1 },
];

/** Every place in an object that the fold might read. */
function places(value: object, path: string[] = []): string[][] {
  return Object.entries(value).flatMap(([key, inner]) => [
    [...path, key],
    ...(inner && typeof inner === 'object' && key !== 'fieldsV1' ? places(inner, [...path, key]) : []),
  ]);
}

test('no value in any field makes the fold throw', () => {
  const traces = TRACE_FILES.map(traceDrafts);
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.constantFrom(...ODD_VALUES)), {
    minLength: 20,
    maxLength: 40,
  });
  let problems = 0;
  const property = fc.property(fc.nat(traces.length - 1), damage, (index, blows) => {
    const drafts = structuredClone(traces[index]);
    for (const [line, place, value] of blows) {
      const { object } = drafts[line % drafts.length];
      const paths = places(object);
      const path = paths[place % paths.length];
      path.slice(0, -1).reduce((inner, key) => inner[key], object)[path.at(-1)!] = structuredClone(value);
    }
    const damaged = drafts.flatMap((draft) => objectDraft(draft) ?? []);
    problems += inspect(damaged, drafts.at(-1)!.observedAt + HOUR, { grace: 0 }).problems.length;
  });
  fc.assert(property, { seed: 4, numRuns: 250, endOnFailure: true });
  expect(problems).toBeGreaterThan(0);
});
