import { Catch, HttpException, Logger, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { formatDuration } from '#domain/time';
import { explainDatabaseFailure, isDatabaseAway } from '#platform/database/connection';
import { codeOf, messageOf } from '#platform/errors';
import type { Limits } from './limits.js';
import { BadParameters, sendProblem } from './problem.js';

const QUERY_CANCELED = '57014';

function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpException) return error.getStatus();
  const { statusCode } = Object(error) as { statusCode?: number };
  return statusCode !== undefined && statusCode < 500 ? statusCode : undefined;
}

/** Makes a problem document of every error. One that is not understood is logged, and its text is not sent. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  private readonly logger = new Logger('API');

  constructor(
    private readonly databaseUrl: string,
    private readonly limits: Limits,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const [status, detail] = this.explain(error, reply.request);
    // Part of a body has gone out: only a broken connection can say that it is not whole.
    if (reply.raw.headersSent) return void reply.raw.destroy();
    if (status === 401) void reply.header('www-authenticate', 'Bearer realm="voltrail"');
    if (status === 503) void reply.header('retry-after', 5);
    sendProblem(reply, status, detail, error instanceof BadParameters ? error.faults : undefined);
  }

  private explain(error: unknown, request: FastifyRequest): [status: number, detail: string] {
    const status = statusOf(error);
    if (status === 413) {
      const setting = request.routeOptions.config.access === 'ingest' ? 'ingestBodyBytes' : 'bodyBytes';
      return [413, `The body is larger than ${this.limits[setting]} bytes. Send less, or raise limits.${setting}`];
    }
    if (status !== undefined) return [status, messageOf(error)];
    if (codeOf(error) === QUERY_CANCELED) {
      const limit = formatDuration(this.limits.queryTime);
      return [503, `The query took longer than ${limit}. Narrow it with filters, or raise limits.queryTime`];
    }
    if (isDatabaseAway(error)) return [503, explainDatabaseFailure(this.databaseUrl, error)];
    this.logger.error(`${request.method} ${request.routeOptions.url} failed`, (error as Error | undefined)?.stack);
    return [500, "The request failed unexpectedly; the server's log has the cause"];
  }
}
