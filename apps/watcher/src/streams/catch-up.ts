import type { Collection, WatchEvent } from '#kube/client/collection';
import { isOlder } from './progress.js';

/** A watch that the server closes sooner than this may not have been served at all. */
const SERVED_AFTER = 200;

/**
 * Finds the times up to which a stream has seen everything. A clean end is not enough, because the server also ends a
 * watch whose reader is behind. The proofs are a watch that had nothing to send, a bookmark (which waits in line behind
 * the events), and an event at or past a version that the server named at a known time.
 */
export class CatchUp {
  private startedAt = 0;
  private openedAt = 0;
  private received: 'nothing' | 'events' | 'bookmark' = 'nothing';
  private landmark?: { at: number; version: string };

  constructor(private readonly collection: Pick<Collection, 'currentVersion'>) {}

  /** The server has accepted a watch that was requested at `startedAt`. */
  opened(startedAt: number, signal: AbortSignal): void {
    if (this.received === 'events' && !this.landmark) void this.findLandmark(signal);
    this.startedAt = startedAt;
    this.openedAt = Date.now();
    this.received = 'nothing';
  }

  /** The time that these events prove, if any. */
  afterEvents(events: readonly WatchEvent[]): number | undefined {
    const { landmark } = this;
    if (events.some(({ type }) => type === 'BOOKMARK')) {
      this.received = 'bookmark';
      return this.proved(this.startedAt);
    }
    if (this.received === 'nothing') this.received = 'events';
    const reached = landmark && events.some((event) => isOlder(event.resourceVersion, landmark.version) === false);
    return reached ? this.proved(landmark.at) : undefined;
  }

  /** The time that the watch's clean end proves, if any. */
  afterEnd(): number | undefined {
    const served = this.received === 'nothing' && Date.now() - this.openedAt >= SERVED_AFTER;
    return served ? this.proved(this.startedAt) : undefined;
  }

  private proved(time: number): number {
    this.landmark = undefined;
    return time;
  }

  /** Asks beside the watch, so that no event waits for it. If it fails, the next watch asks again. */
  private async findLandmark(signal: AbortSignal): Promise<void> {
    const at = Date.now();
    const version = await this.collection.currentVersion(signal).catch(() => undefined);
    if (version) this.landmark = { at, version };
  }
}
