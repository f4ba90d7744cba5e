import { Logger, type LoggerService } from '@nestjs/common';
import { messageOf } from './errors.js';
import type { Settings } from './settings.js';

const LEVELS = ['debug', 'info', 'warn', 'error'] as const;
type Level = (typeof LEVELS)[number];

const FRAMEWORK = new Set(['NestFactory', 'InstanceLoader', 'RoutesResolver', 'RouterExplorer', 'NestApplication']);

// Messages quote clusters and webhooks, whose text must neither forge a line nor drive the terminal.
const printable = (text: string): string => text.replace(/\p{Cc}+/gu, ' ');

/** Sends what goes through Nest's `Logger` to standard error, as text or JSON lines. */
export function configureLogging({ logLevel, logFormat }: Pick<Settings, 'logLevel' | 'logFormat'>): void {
  const writer =
    (given: Level) =>
    (subject: unknown, ...details: unknown[]): void => {
      const last = details.pop();
      const context = typeof last === 'string' ? last : '';
      const level = given === 'info' && FRAMEWORK.has(context) ? 'debug' : given;
      if (LEVELS.indexOf(level) < LEVELS.indexOf(logLevel)) return;
      const time = new Date().toISOString();
      const message = messageOf(subject);
      const trace = subject instanceof Error ? subject : details[0];
      const stack = trace instanceof Error ? trace.stack : typeof trace === 'string' ? trace : undefined;
      const line =
        logFormat === 'json'
          ? JSON.stringify({ time, level, context, message, stack })
          : [`${time} ${level.padEnd(5)} ${context}: ${message}`, ...(stack?.split('\n') ?? [])]
              .map(printable)
              .join('\n  ');
      process.stderr.write(`${line}\n`);
    };
  const service: LoggerService = {
    verbose: writer('debug'),
    debug: writer('debug'),
    log: writer('info'),
    warn: writer('warn'),
    error: writer('error'),
    fatal: writer('error'),
  };
  Logger.overrideLogger(service);
}
