import { fileURLToPath } from 'node:url';
import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Public } from '../http/route.js';

export const PAGE_ROOT = fileURLToPath(new URL('dist/web', import.meta.resolve('#package')));

/** Only the page's own addresses lead to it, so that a mistyped API route still gets its problem document. */
const VIEWS = ['claims', 'clusters', 'anomalies', 'operations', 'reports', 'silences', 'runbooks'];

@Controller()
export class PageController {
  @Get(['/', ...VIEWS.flatMap((view) => [view, `${view}/*`])])
  @Public()
  page(@Res() reply: FastifyReply): void {
    void reply.sendFile('index.html');
  }

  @Get('assets/:file')
  @Public()
  asset(@Param('file') file: string, @Res() reply: FastifyReply): void {
    // An asset's name holds a hash of its content.
    void reply.sendFile(file, `${PAGE_ROOT}/assets`, { maxAge: '1y', immutable: true });
  }
}
