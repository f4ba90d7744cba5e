import { Processor, WorkerHost } from '@nestjs/bullmq';
import type { Job } from 'bullmq';
import { FOLD_QUEUE, type FoldJob } from '#platform/queues/fold-signal';
import { Folder } from './folder.js';

/** A job is only a wake-up: what to fold is in the log. */
@Processor(FOLD_QUEUE)
export class FoldProcessor extends WorkerHost {
  constructor(private readonly folder: Folder) {
    super();
  }

  async process({ data }: Job<FoldJob>): Promise<void> {
    this.folder.wake(data.cluster);
  }
}
