import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Controller, Get, Header, NotFoundException, Param } from '@nestjs/common';
import { RULE_NAMES, runbookPath } from '#domain/anomalies/anomaly';
import { Public } from '../http/route.js';

const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve('#package'));

@Controller('docs/runbooks')
export class RunbooksController {
  /** As plain text, which every browser shows and none offers as a download. */
  @Get(':file')
  @Public()
  @Header('content-type', 'text/plain; charset=utf-8')
  getRunbook(@Param('file') file: string): Promise<string> {
    const rule = RULE_NAMES.find((name) => file === `${name}.md`);
    if (!rule) throw new NotFoundException("There is no such runbook; each anomaly's `runbook` names its own");
    return readFile(join(PACKAGE_ROOT, runbookPath(rule)), 'utf8');
  }
}
