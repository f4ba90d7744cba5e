import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Registry } from 'prom-client';
import type { EntryDraft } from '#domain/log/entry';
import { SECOND } from '#domain/time';

@Injectable()
export class WatcherMetrics {
  private readonly watermarks = new Map<string, number>();
  private readonly leader: Gauge<'cluster'>;
  private readonly entries: Counter<'cluster'>;
  private readonly interruptions: Counter<'cluster' | 'kind' | 'mode'>;
  private readonly errors: Counter<'cluster' | 'cause'>;

  constructor(registry: Registry) {
    const registers = [registry];
    const lag: Gauge<'cluster'> = new Gauge({
      name: 'voltrail_watcher_lag_seconds',
      help: 'Time since the watermark, up to which the log is known to be complete.',
      labelNames: ['cluster'],
      registers,
      collect: () => {
        lag.reset();
        for (const [cluster, watermark] of this.watermarks) lag.set({ cluster }, (Date.now() - watermark) / SECOND);
      },
    });
    this.leader = new Gauge({
      name: 'voltrail_watcher_leader',
      help: 'Whether this process records the cluster (1) or stands by (0).',
      labelNames: ['cluster'],
      registers,
    });
    this.entries = new Counter({
      name: 'voltrail_watcher_entries_total',
      help: 'Entries appended to the log.',
      labelNames: ['cluster'],
      registers,
    });
    this.interruptions = new Counter({
      name: 'voltrail_watcher_interruptions_total',
      help: 'Interruptions recorded: delayed ones lost nothing, lossy ones may have lost versions.',
      labelNames: ['cluster', 'kind', 'mode'],
      registers,
    });
    this.errors = new Counter({
      name: 'voltrail_watcher_errors_total',
      help: 'Failed attempts to read the cluster or to write its log.',
      labelNames: ['cluster', 'cause'],
      registers,
    });
  }

  leading(cluster: string, leads: boolean): void {
    this.leader.set({ cluster }, Number(leads));
    if (!leads) this.watermarks.delete(cluster);
  }

  currentTo(cluster: string, watermark: number | null): void {
    if (watermark !== null) this.watermarks.set(cluster, watermark);
  }

  appended(cluster: string, count: number, drafts: readonly EntryDraft[] = []): void {
    this.entries.inc({ cluster }, count);
    for (const { type, kind, object } of drafts) {
      if (type === 'INTERRUPTION') this.interruptions.inc({ cluster, kind, mode: object.mode });
    }
  }

  failed(cluster: string, cause: string): void {
    this.errors.inc({ cluster, cause });
  }
}
