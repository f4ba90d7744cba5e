import { setImmediate } from 'node:timers/promises';
import type { EntityManager } from 'typeorm';
import { isReduced } from '#domain/kubernetes/keep';
import { ChangeFilter } from '#domain/log/drafts';
import { isChange, type EntryDraft } from '#domain/log/entry';
import { limitNesting } from '#domain/log/nesting';
import { latest } from '#domain/time';
import { hashEntry, type StoredEntry } from './chain.js';
import { dropCursors, writeCursors, type Cursor } from './cursors.js';
import { insertEntries, lockHead, moveHead, type Head } from './insert.js';
import { renewLease, type Lease } from './leases.js';
import { latestVersions } from './read.js';
import { columnText } from './sql.js';
import { atomically } from './transaction.js';

/** A draft that brings a `watermark` raises the cluster's to it just before it is appended, as a recording's lines do. */
export type StampedDraft = EntryDraft & { watermark?: number | null };

export interface Batch {
  drafts?: readonly StampedDraft[];
  cursors?: readonly Cursor[];
  /** Drops all earlier cursors. */
  resetCursors?: boolean;
  /** The time up to which the log is complete once the drafts are in it. An earlier one than before is ignored. */
  watermark?: number | null;
}

export interface Appended {
  /** Unchanged Pods and StatefulSets are left out, so this may be less than the number of drafts. */
  count: number;
  head: Head;
}

const STATEMENT_CHARACTERS = 250_000;

/** Commits entries, cursors and watermark together, and renews the lease. Throws `LeaseLost`, having written nothing. */
export function append(manager: EntityManager, lease: Lease, batch: Batch): Promise<Appended> {
  return atomically(manager, async (transaction) => {
    await renewLease(transaction, lease);
    if (batch.resetCursors) await dropCursors(transaction, lease.cluster);
    if (batch.cursors?.length) await writeCursors(transaction, lease.cluster, batch.cursors);
    return extendChain(transaction, lease.cluster, batch.drafts ?? [], batch.watermark);
  });
}

/** Appends within the caller's transaction, whoever holds the lease: for what an operator or retention puts on record. */
export async function extendChain(
  manager: EntityManager,
  cluster: string,
  drafts: readonly StampedDraft[],
  watermark?: number | null,
): Promise<Appended> {
  const before = await lockHead(manager, cluster);
  const changes = await changeFilterFor(manager, cluster, drafts);
  let head = before;
  let pending: StoredEntry[] = [];
  let characters = 0;
  let inserting: Promise<void> | undefined;
  for (const draft of drafts) {
    if (!changes.admits(draft)) continue;
    const entry = seal(cluster, head, draft);
    head = { seq: entry.seq, hash: entry.hash, at: entry.observedAt, watermark: entry.watermark };
    pending.push(entry);
    characters += entry.text.length;
    if (characters >= STATEMENT_CHARACTERS) {
      await inserting;
      inserting = insertEntries(manager, cluster, pending);
      // Once the statement is on its way, the server stores these entries while the next are hashed.
      await Promise.race([inserting, setImmediate()]);
      pending = [];
      characters = 0;
    }
  }
  await inserting;
  await insertEntries(manager, cluster, pending);
  head = { ...head, watermark: raised(head.watermark, watermark) };
  if (head.seq !== before.seq || head.watermark !== before.watermark) await moveHead(manager, cluster, head);
  return { count: head.seq - before.seq, head };
}

/** The log is the filter's memory, so a batch that is rolled back or a new lease holder needs no care. */
async function changeFilterFor(
  manager: EntityManager,
  cluster: string,
  drafts: readonly EntryDraft[],
): Promise<ChangeFilter> {
  const filter = new ChangeFilter();
  const uids = drafts.filter((draft) => isChange(draft) && isReduced(draft.kind)).map((draft) => draft.uid);
  for (const known of (await latestVersions(manager, cluster, uids)).values()) filter.admits(known);
  return filter;
}

const raised = (watermark: number | null, to: number | null | undefined): number | null =>
  to == null ? watermark : Math.floor(Math.max(to, watermark ?? to));

function seal(cluster: string, head: Head, draft: StampedDraft): StoredEntry {
  const watermark = raised(head.watermark, draft.watermark);
  const entry: StoredEntry = {
    seq: head.seq + 1,
    observedAt: Math.max(Math.floor(draft.observedAt), latest(head.at, watermark) ?? 0),
    watermark,
    type: draft.type,
    origin: draft.origin,
    kind: columnText(draft.kind),
    namespace: draft.namespace === null ? null : columnText(draft.namespace),
    name: columnText(draft.name),
    uid: columnText(draft.uid),
    resourceVersion: columnText(draft.resourceVersion),
    text: JSON.stringify(limitNesting(draft.object)),
    hash: '',
  };
  entry.hash = hashEntry(head.hash, cluster, entry, entry.text);
  return entry;
}
