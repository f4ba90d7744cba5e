import { setMaxListeners } from 'node:events';
import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { KubeConnection } from '#kube/client/connection';
import { Health } from '#platform/health';
import { FoldSignal } from '#platform/queues/fold-signal';
import { Settings } from '#platform/settings';
import { watchedClusters } from './watched-clusters.js';
import { ClusterKeeper } from './leadership/cluster-keeper.js';
import { Load } from './leadership/load.js';
import { watchOptions } from './watch-options.js';
import { WatcherMetrics } from './watcher-metrics.js';

@Injectable()
export class WatcherService implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private running: Promise<void>[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly dataSource: DataSource,
    private readonly health: Health,
    private readonly metrics: WatcherMetrics,
    private readonly foldSignal: FoldSignal,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  onApplicationBootstrap(): void {
    const { settings, metrics } = this;
    const shared = { options: watchOptions(settings), manager: this.dataSource.manager, metrics };
    const load = new Load();
    this.running = watchedClusters(settings).map(({ cluster, context }) => {
      const connection = new KubeConnection(settings.kubeconfig, context);
      const wakeFold = (): void => this.foldSignal.wake(cluster);
      const target = { ...shared, cluster, connection, wakeFold, logger: new Logger(`Watcher ${cluster}`) };
      return new ClusterKeeper(target, load, this.health).run(this.stopping.signal).finally(() => connection.close());
    });
  }

  /** Commits what has been read and frees the leases, so that a standby or a restart goes on at once. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.running);
  }
}
