import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { GENESIS, hashEntry } from './chain.js';

it('hashes the text that docs/log.md describes', () => {
  const entry = {
    seq: 1,
    observedAt: 1768478400000,
    watermark: null,
    type: 'ADDED',
    origin: 'watch',
    kind: 'StorageClass',
    namespace: null,
    name: 'fäst',
    uid: 'u',
    resourceVersion: '7',
  } as const;
  const hashed = `${'0'.repeat(64)}\n["prod",1,1768478400000,null,"ADDED","watch","StorageClass",null,"fäst","u","7"]\n{"a": 1}`;
  expect(hashEntry(GENESIS, 'prod', entry, '{"a": 1}')).toBe(createHash('sha256').update(hashed).digest('hex'));
});
