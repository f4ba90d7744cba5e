import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { HttpException, HttpStatus, Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { toCsv } from '#domain/csv';
import { iso, MINUTE } from '#domain/time';
import { messageOf } from '#platform/errors';
import { GAPS, type Gap } from '#read-model/reports/gaps';
import type { Report } from './report.js';
import { Snapshots, type Content } from './snapshots.js';

export const INTERRUPTIONS_HEADER = 'voltrail-interruptions';
export const INTERRUPTIONS_COLUMN = 'log_interruptions';

/** Each holds one of the pool's ten connections. The others wait their turn. */
export const MAX_DOWNLOADS = 4;
const MAX_WAITING = 32;
const LONGEST_STALL = MINUTE;

const spell = (gaps: Gap[]): string => GAPS.filter((gap) => gaps.includes(gap)).join(' ') || 'none';

/** Aborts once the response is over, which before its end means that the client has left. */
export function whenClosed(response: ServerResponse): AbortSignal {
  const closed = new AbortController();
  response.once('close', () => closed.abort());
  if (response.destroyed) closed.abort();
  return closed.signal;
}

/** With a reset, since to an HTTP/1.0 client such as a proxy an orderly close would mean that the file is whole. */
function breakOff(response: ServerResponse): void {
  if (!response.destroyed) response.socket?.resetAndDestroy();
  response.destroy();
}

@Injectable()
export class Downloads implements OnModuleDestroy {
  private readonly logger = new Logger('Reports');
  /** In the order of arrival. The first few run, and each of the others starts when its function is called. */
  private readonly line = new Map<ServerResponse, () => void>();

  constructor(private readonly snapshots: Snapshots) {}

  onModuleDestroy(): void {
    for (const response of this.line.keys()) breakOff(response);
  }

  async send<Row extends object>(report: Report<Row>, reply: FastifyReply, bom = false): Promise<void> {
    if (this.line.size >= MAX_DOWNLOADS + MAX_WAITING) {
      void reply.header('retry-after', 30);
      throw new HttpException('Too many reports are being downloaded. Try again later', HttpStatus.TOO_MANY_REQUESTS);
    }
    const left = whenClosed(reply.raw);
    try {
      await this.awaitTurn(reply.raw, left);
      await this.snapshots.read(report, left, (content) => write(report, content, reply, { bom, left }));
    } catch (error) {
      if (left.aborted) return;
      if (!reply.sent) throw error;
      this.logger.error(`The ${report.name} report was broken off: ${messageOf(error)}`);
      breakOff(reply.raw);
    } finally {
      this.line.delete(reply.raw);
      for (const start of [...this.line.values()].slice(0, MAX_DOWNLOADS)) start();
    }
  }

  private async awaitTurn(response: ServerResponse, left: AbortSignal): Promise<void> {
    await new Promise<void>((start) => {
      this.line.set(response, start);
      if (this.line.size <= MAX_DOWNLOADS || left.aborted) start();
      left.addEventListener('abort', () => start());
    });
    left.throwIfAborted();
  }
}

async function write<Row extends object>(
  { name, columns }: Report<Row>,
  { batches, gaps }: Content<Row>,
  reply: FastifyReply,
  { bom, left }: { bom: boolean; left: AbortSignal },
): Promise<void> {
  const overall = spell([...gaps.values()].flat());
  const byCluster = new Map([...gaps].map(([cluster, found]) => [cluster as unknown, spell(found)]));
  const cells = [...Object.values(columns), (row: Row) => ('cluster' in row && byCluster.get(row.cluster)) || overall];
  const response = reply.raw;
  void reply.hijack().headers({
    'content-type': 'text/csv; charset=utf-8; header=present',
    'content-disposition': `attachment; filename="voltrail-${name}-${iso(Date.now()).replace(/[-:]|\.\d+/g, '')}.csv"`,
    [INTERRUPTIONS_HEADER]: overall,
  });
  response.writeHead(200, reply.getHeaders() as Record<string, string>);
  response.write(`${bom ? '\ufeff' : ''}${toCsv([[...Object.keys(columns), INTERRUPTIONS_COLUMN]])}`);
  for await (const rows of reply.request.method === 'HEAD' ? [] : batches) {
    left.throwIfAborted();
    if (response.write(toCsv(rows.map((row) => cells.map((cell) => cell(row)))))) continue;
    const stalled = setTimeout(() => breakOff(response), LONGEST_STALL);
    await once(response, 'drain', { signal: left }).finally(() => clearTimeout(stalled));
  }
  response.end();
}
