import type { Interruption, Timeline } from '../api/types.js';

/** The periods that nobody watched. One outage interrupts claims and volumes alike, and is told once. */
export function gapsOf({ interruptions }: Pick<Timeline, 'interruptions'>): Interruption[] {
  const gaps: Interruption[] = [];
  for (const next of interruptions.toSorted((a, b) => a.from.localeCompare(b.from))) {
    const last = gaps.at(-1);
    if (!last || next.from > last.to) gaps.push({ ...next });
    else Object.assign(last, next.to > last.to && { to: next.to }, next.mode === 'lossy' && { mode: next.mode });
  }
  return gaps;
}
