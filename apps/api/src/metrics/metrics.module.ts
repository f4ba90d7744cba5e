import { Module } from '@nestjs/common';
import { MetricsReader } from './metrics-reader.js';

@Module({ providers: [MetricsReader] })
export class MetricsModule {}
