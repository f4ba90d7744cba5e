import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { UPKEEP_QUEUE, UpkeepProcessor } from './upkeep.processor.js';

@Module({ imports: [BullModule.registerQueue({ name: UPKEEP_QUEUE })], providers: [UpkeepProcessor] })
export class RetentionModule {}
