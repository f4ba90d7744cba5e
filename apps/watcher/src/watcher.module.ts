import { Module } from '@nestjs/common';
import { WatcherMetrics } from './watcher-metrics.js';
import { WatcherService } from './watcher.service.js';

@Module({ providers: [WatcherMetrics, WatcherService] })
export class WatcherModule {}
