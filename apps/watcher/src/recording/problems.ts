import type { Logger } from '@nestjs/common';

/** What keeps a cluster from being recorded. Its streams usually fail together, and that is worth one line. */
export class Problems {
  private readonly messages = new Map<string, string>();
  private readonly said = new Set<string>();
  private since = 0;

  constructor(private readonly logger: Logger) {}

  get first(): string | null {
    return [...this.messages.values()][0] ?? null;
  }

  /** How long there have been problems without a break. */
  get duration(): number {
    return this.messages.size > 0 ? Date.now() - this.since : 0;
  }

  report(source: string, message: string): void {
    if (this.messages.size === 0) this.since = Date.now();
    this.messages.set(source, message);
    if (!this.said.has(message)) this.logger.error(message);
    this.said.add(message);
  }

  clear(source: string): void {
    if (!this.messages.delete(source) || this.messages.size > 0) return;
    this.said.clear();
    this.logger.log('The API server answers again.');
  }
}
