import { expect, test } from 'vitest';
import { readEvent } from './event.js';
import { readStatefulSet } from './stateful-set.js';

test('a count in quotes is the same count', () => {
  const metadata = { name: 'pg', namespace: 'db' };
  const involvedObject = { kind: 'PersistentVolumeClaim', ...metadata };
  expect(readEvent({ metadata, involvedObject, count: '39' })).toMatchObject({ count: 39 });
  expect(readStatefulSet({ metadata, spec: { replicas: '3', ordinals: { start: '2' } } })).toMatchObject({
    replicas: 3,
    firstOrdinal: 2,
  });
});
