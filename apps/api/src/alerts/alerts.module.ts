import { Module } from '@nestjs/common';
import { AcknowledgementsController } from './acknowledgements.controller.js';
import { DeliveriesController } from './deliveries.controller.js';
import { SilencesController } from './silences.controller.js';

@Module({ controllers: [SilencesController, AcknowledgementsController, DeliveriesController] })
export class AlertsModule {}
