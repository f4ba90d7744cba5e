import { Logger } from '@nestjs/common';

export interface Readiness {
  status: 'ready' | 'not-ready';
  problems: { name: string; message: string }[];
}

/** The problems that keep this process from being ready. Each is logged when it begins, changes and ends. */
export class Health {
  private readonly logger = new Logger('Health');
  private readonly problems = new Map<string, string>();

  /** `message` is one line with cause and fix. `/readyz` shows it to anyone, so it must hold no secret. */
  report(name: string, message: string): void {
    if (this.problems.get(name) !== message) this.logger.error(message);
    this.problems.set(name, message);
  }

  clear(name: string): void {
    if (this.problems.delete(name)) this.logger.log(`${name}: working again`);
  }

  readiness(): Readiness {
    const problems = [...this.problems].map(([name, message]) => ({ name, message }));
    return { status: problems.length === 0 ? 'ready' : 'not-ready', problems };
  }
}
