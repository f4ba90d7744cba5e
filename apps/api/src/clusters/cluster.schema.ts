import { z } from 'zod';
import { KINDS } from '#domain/kubernetes/objects';
import { maybeText, objectRef, time } from '../http/fields.js';

const kind = z.enum(KINDS).meta({ id: 'Kind' });

export const interruptionSchema = z
  .object({
    seq: z.int(),
    kind,
    namespace: maybeText.describe('Null: all namespaces'),
    mode: z
      .enum(['delayed', 'lossy'])
      .describe('`delayed` lost nothing but makes times late; `lossy` may have lost versions'),
    from: time,
    to: time,
    reason: z.string(),
  })
  .meta({ id: 'Interruption' });

const coverageSchema = z
  .object({
    kind,
    namespace: maybeText.describe('Null: all namespaces'),
    status: z.enum(['covered', 'missing', 'forbidden', 'unwatched']),
    since: time,
  })
  .meta({ id: 'Coverage' });

export const clusterSchema = z
  .object({
    name: z.string(),
    uid: maybeText.describe('That of `kube-system`, where it may be read'),
    source: z.enum(['watch', 'import']),
    demo: z.boolean().describe('It is sample data'),
    status: z
      .string()
      .describe("`imported`, `retired`, `unwatched` while no watcher holds it, or the watcher's own word"),
    lastError: maybeText.describe('The cause and the fix'),
    watermark: time.nullable().describe('The time up to which the log is known to be complete'),
    lagSeconds: z.number().nullable().describe('Now minus the watermark, for a cluster that should be watched'),
    retiredAt: time.nullable(),
    headSeq: z.int().describe('The last entry of the log'),
    headHash: z.string().describe('Its hash. Keep it elsewhere, for `voltrail verify --head`'),
    foldedSeq: z.int().describe('The last entry that the other routes reflect'),
    kinds: z.array(kind).describe('Those that are covered, in some namespace at least'),
    coverage: z
      .array(coverageSchema)
      .describe('Oldest first; of the statements that apply to an object, the last holds'),
    interruptions: z.array(interruptionSchema).describe('The latest in the period, newest first'),
    unreadableCount: z.int(),
    unreadable: z
      .array(
        z
          .object({ seq: z.int(), observedAt: time, subject: objectRef, message: z.string() })
          .meta({ id: 'Unreadable' }),
      )
      .describe('The latest entries that the fold could not understand. They stay in the log'),
  })
  .meta({ id: 'Cluster' });
export type ClusterItem = z.output<typeof clusterSchema>;
