import type { ObjectDraft } from '#domain/log/entry';
import { MINUTE, SECOND } from '#domain/time';
import { KubeError } from '#kube/client/kube-error';
import type { Target } from '../target.js';
import { sleep } from '../tasks.js';
import type { Differences } from './differences.js';
import type { Progress } from './progress.js';

/** How far the API server's watch cache may trail a list. */
const CACHE_LAG = 5 * SECOND;
const LEAST_PAUSE = 5 * MINUTE;

export interface ComparedStream {
  progress(): Progress;
  flush(): Promise<void>;
  differences(signal: AbortSignal): AsyncIterable<Differences>;
  agreed(at: number): Promise<void>;
}

/** Holds the log against a fresh list now and then, while the watch goes on: etcd has dropped events silently. */
export class Comparison {
  private lastTried = 0;
  private soon = false;
  private delivered?: Set<string>;

  constructor(
    private readonly target: Target,
    private readonly stream: ComparedStream,
  ) {}

  /** After an interruption, in which etcd may have been restored and have passed the cursor again. */
  hasten(): void {
    this.soon = true;
  }

  noteDelivered(drafts: readonly ObjectDraft[]): void {
    if (this.delivered) for (const { uid } of drafts) this.delivered.add(uid);
  }

  /** Returns the number of objects on which log and list disagree, once there are any. */
  async untilDifferent(signal: AbortSignal): Promise<number> {
    for (;;) {
      while (!this.isDue()) await sleep(SECOND, signal);
      try {
        const missed = await this.compare(signal);
        this.soon = false;
        if (missed > 0) return missed;
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        this.target.metrics.failed(this.target.cluster, error.failure);
        this.target.logger.warn(`The comparison with a fresh list is put off. ${error.message}`);
      }
      this.lastTried = Date.now();
    }
  }

  private isDue(): boolean {
    const { compareEvery } = this.target.options;
    if (compareEvery === 0 || Date.now() < this.lastTried + Math.min(compareEvery, LEAST_PAUSE)) return false;
    return this.soon || Date.now() >= (this.stream.progress().comparedAt ?? 0) + compareEvery;
  }

  /**
   * The list and the watch race each other. So an object counts only if the watch says nothing of it from before the
   * list begins until it has provably caught up with the list's end.
   */
  private async compare(signal: AbortSignal): Promise<number> {
    const startedAt = Date.now();
    const delivered = (this.delivered = new Set<string>());
    const suspects: string[] = [];
    const missed = (): number => suspects.filter((uid) => !delivered.has(uid)).length;
    try {
      await this.stream.flush();
      for await (const { drafts } of this.stream.differences(signal)) suspects.push(...drafts.map(({ uid }) => uid));
      const settled = Date.now() + CACHE_LAG;
      while (missed() > 0 && (this.stream.progress().currentTo ?? 0) < settled) await sleep(SECOND, signal);
      if (missed() === 0) await this.stream.agreed(startedAt);
      return missed();
    } finally {
      this.delivered = undefined;
    }
  }
}
