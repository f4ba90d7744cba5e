import type { EntryDraft } from '#domain/log/entry';
import { append } from '#event-log/append';
import type { Lease } from '#event-log/leases';
import { streamKey, watermarkOf, type StreamCursor } from '../streams/progress.js';
import type { Target } from '../target.js';

/** With this many entries waiting, the streams stop reading their sockets. */
const MOST_WAITING = 1000;

interface Batch {
  drafts: EntryDraft[];
  cursors: Map<string, StreamCursor>;
}

/** Appends at once when the database is free. What arrives meanwhile forms the next batch. */
export class LogWriter {
  private readonly latest = new Map<string, StreamCursor>();
  private waiting?: Batch;
  /** Once a commit has failed this stays rejected, so nothing that came after it can reach the log. */
  private committed: Promise<void> = Promise.resolve();
  private watermark: number | null = null;

  constructor(
    private readonly target: Target,
    private readonly lease: Lease,
    cursors: readonly StreamCursor[],
  ) {
    for (const cursor of cursors) this.latest.set(streamKey(cursor), cursor);
  }

  get cursors(): StreamCursor[] {
    return [...this.latest.values()];
  }

  /** Queues entries with the cursor that follows them, and resolves when there is room for more. */
  async write(drafts: readonly EntryDraft[], cursor?: StreamCursor): Promise<void> {
    const batch = (this.waiting ??= this.nextBatch());
    batch.drafts.push(...drafts);
    if (cursor) {
      batch.cursors.set(streamKey(cursor), cursor);
      this.latest.set(streamKey(cursor), cursor);
    }
    if (batch.drafts.length >= MOST_WAITING) await this.committed;
  }

  /** Resolves when everything written so far is in the log. */
  flush(): Promise<void> {
    return this.committed;
  }

  private nextBatch(): Batch {
    const batch: Batch = { drafts: [], cursors: new Map() };
    this.committed = this.committed.then(() => this.commit(batch));
    // The failure is taken up by whoever flushes next.
    this.committed.catch(() => {});
    return batch;
  }

  private async commit({ drafts, cursors }: Batch): Promise<void> {
    const { cluster, manager, metrics } = this.target;
    this.waiting = undefined;
    const watermark = watermarkOf(this.cursors);
    const { count, head } = await append(manager, this.lease, { drafts, cursors: [...cursors.values()], watermark });
    metrics.appended(cluster, count, drafts);
    metrics.currentTo(cluster, head.watermark);
    // A later watermark alone can end a grace period.
    if (count > 0 || head.watermark !== this.watermark) this.target.wakeFold();
    this.watermark = head.watermark;
  }
}
