import type { Engine } from './engine.js';
import { simpleQuery } from './protocol.js';

/** Lends the engine's one session to one user at a time, in the order in which they asked. */
export class Session {
  private last: Promise<void> = Promise.resolve();
  private settings = '';

  constructor(private readonly engine: Engine) {}

  /** Waits for the session and applies `settings` (SQL) to it. Returns the function that gives it back. */
  async borrow(settings = ''): Promise<() => void> {
    const previous = this.last;
    let giveBack = (): void => {};
    this.last = new Promise((resolve) => (giveBack = resolve));
    await previous;
    if (settings !== this.settings) await this.exchange(simpleQuery(`RESET ALL; ${settings}`));
    this.settings = settings;
    return giveBack;
  }

  async exchange(request: Buffer): Promise<Buffer> {
    const { buffer, byteOffset, byteLength } = await this.engine.exchange(request);
    return Buffer.from(buffer, byteOffset, byteLength);
  }

  /** Runs one statement between other users' transactions. */
  async run(sql: string): Promise<Buffer> {
    const giveBack = await this.borrow();
    return this.exchange(simpleQuery(sql)).finally(giveBack);
  }

  async close(): Promise<void> {
    await this.borrow();
    await this.engine.close();
  }
}
