import { BullModule, WorkerHost } from '@nestjs/bullmq';
import { type BeforeApplicationShutdown, type DynamicModule, Module, type OnApplicationShutdown } from '@nestjs/common';
import { DiscoveryModule, DiscoveryService } from '@nestjs/core';
import { Registry } from 'prom-client';
import { DataSource } from 'typeorm';
import { Health } from './health.js';
import { instrumentsOf } from './instruments.js';
import { queueBackend } from './queues/backend.js';
import { FOLD_QUEUE, FoldSignal } from './queues/fold-signal.js';
import { Settings } from './settings.js';

@Module({})
export class PlatformModule implements BeforeApplicationShutdown, OnApplicationShutdown {
  constructor(
    private readonly dataSource: DataSource,
    private readonly discovery: DiscoveryService,
  ) {}

  /** Jobs in hand finish here, while they still have their queues and their database. */
  async beforeApplicationShutdown(): Promise<void> {
    const providers = this.discovery.getProviders().map(({ instance }): unknown => instance);
    const hosts = providers.filter((provider): provider is WorkerHost => provider instanceof WorkerHost);
    await Promise.all(hosts.map(({ worker }) => worker.close()));
  }

  async onApplicationShutdown(): Promise<void> {
    await this.dataSource.destroy();
  }

  static forRoot(settings: Settings, dataSource: DataSource): DynamicModule {
    const { health, registry } = instrumentsOf(settings);
    return {
      module: PlatformModule,
      global: true,
      imports: [DiscoveryModule, queueBackend(settings), BullModule.registerQueue({ name: FOLD_QUEUE })],
      providers: [
        { provide: Settings, useValue: settings },
        { provide: DataSource, useValue: dataSource },
        { provide: Health, useValue: health },
        { provide: Registry, useValue: registry },
        FoldSignal,
      ],
      exports: [Settings, DataSource, Health, Registry, FoldSignal, BullModule],
    };
  }
}
