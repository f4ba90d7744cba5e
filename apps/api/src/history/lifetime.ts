import { z } from 'zod';
import { iso, isoOrNull } from '#domain/time';
import type { Metadata } from '#domain/kubernetes/metadata';
import type { Stored } from '#read-model/queries/stored';
import { time } from '../http/fields.js';

export const lifetimeSchema = z
  .object({
    uid: z.string(),
    createdAt: time.nullable(),
    firstSeenAt: time,
    lastChangedAt: time,
    deletionRequestedAt: time.nullable(),
    deletedAt: time.nullable().describe('When it was seen to be gone'),
    ending: z
      .enum(['deleted', 'inferred', 'replaced'])
      .nullable()
      .describe('`inferred`: it was absent from a fresh list. `replaced`: another cluster took the name'),
  })
  .meta({ id: 'Lifetime' });
export type Lifetime = z.output<typeof lifetimeSchema>;

export const toLifetime = (stored: Stored<Metadata>): Lifetime => ({
  uid: stored.view.uid,
  createdAt: isoOrNull(stored.view.createdAt),
  firstSeenAt: iso(stored.firstSeenAt),
  lastChangedAt: iso(stored.lastSeenAt),
  deletionRequestedAt: isoOrNull(stored.view.deletionRequestedAt),
  deletedAt: isoOrNull(stored.goneAt),
  ending: stored.ending,
});
