import { latest } from '#domain/time';

export const TIMELINE_LIMITS = { claims: 20, versions: 1000, operations: 200, related: 500 };

/** Keeps each source of a timeline within its limit, and remembers from when on nothing was left out. */
export class Allowance {
  completeSince?: number;

  /** `read` is asked for one more than `limit`, and gives the newest. The result is oldest first. */
  async take<T>(limit: number, timeOf: (item: T) => number, read: (limit: number) => Promise<T[]>): Promise<T[]> {
    const items = (await read(limit + 1)).sort((a, b) => timeOf(a) - timeOf(b));
    const dropped = items.length > limit ? items.shift() : undefined;
    if (dropped) this.completeSince = latest(this.completeSince, timeOf(dropped) + 1);
    return items;
  }
}
