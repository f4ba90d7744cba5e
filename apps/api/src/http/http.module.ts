import { Global, Module } from '@nestjs/common';
import { Reader } from './reader.js';

@Global()
@Module({ providers: [Reader], exports: [Reader] })
export class HttpModule {}
