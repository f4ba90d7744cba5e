import { BullModule } from '@nestjs/bullmq';
import { type DynamicModule, Module, type OnApplicationShutdown } from '@nestjs/common';
import { Registry } from 'prom-client';
import { DataSource } from 'typeorm';
import { Health } from './health.js';
import { instrumentsOf } from './instruments.js';
import { queueBackend } from './queues/backend.js';
import { FOLD_QUEUE, FoldSignal } from './queues/fold-signal.js';
import { Settings } from './settings.js';

@Module({})
export class PlatformModule implements OnApplicationShutdown {
  constructor(private readonly dataSource: DataSource) {}

  /** Nest shuts the first global module down last, so the features and their jobs have finished by now. */
  async onApplicationShutdown(): Promise<void> {
    await this.dataSource.destroy();
  }

  static forRoot(settings: Settings, dataSource: DataSource): DynamicModule {
    const { health, registry } = instrumentsOf(settings);
    return {
      module: PlatformModule,
      global: true,
      imports: [queueBackend(settings), BullModule.registerQueue({ name: FOLD_QUEUE })],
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
