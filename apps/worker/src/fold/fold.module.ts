import { Module } from '@nestjs/common';
import { AlertsModule } from '../alerts/alerts.module.js';
import { FoldProcessor } from './fold.processor.js';
import { Folder } from './folder.js';

@Module({ imports: [AlertsModule], providers: [Folder, FoldProcessor] })
export class FoldModule {}
