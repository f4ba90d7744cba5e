import { Module } from '@nestjs/common';
import { PreflightController } from './preflight.controller.js';
import { RolloutController } from './rollout.controller.js';

@Module({ controllers: [PreflightController, RolloutController] })
export class PreflightModule {}
