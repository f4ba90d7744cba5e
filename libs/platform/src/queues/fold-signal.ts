import { InjectQueue } from '@nestjs/bullmq';
import { Injectable, Logger } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { messageOf } from '../errors.js';

export const FOLD_QUEUE = 'fold';

export interface FoldJob {
  cluster: string;
}

/** Tells the workers that a cluster's log has grown. A lost signal only delays the fold. */
@Injectable()
export class FoldSignal {
  private readonly logger = new Logger(FoldSignal.name);
  /** Clusters with a signal on its way, and whether another is due after it. A slow queue thus holds one for each. */
  private readonly sending = new Map<string, boolean>();

  constructor(@InjectQueue(FOLD_QUEUE) private readonly queue: Queue<FoldJob>) {}

  wake(cluster: string): void {
    const busy = this.sending.has(cluster);
    this.sending.set(cluster, true);
    if (!busy) void this.send(cluster);
  }

  private async send(cluster: string): Promise<void> {
    while (this.sending.get(cluster)) {
      this.sending.set(cluster, false);
      await this.queue
        .add('wake', { cluster }, { deduplication: { id: cluster, keepLastIfActive: true } })
        .catch((error: unknown) => this.logger.debug(`Cannot wake the fold of ${cluster}: ${messageOf(error)}`));
    }
    this.sending.delete(cluster);
  }
}
