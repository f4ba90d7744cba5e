import type { Anomaly } from '../anomalies/anomaly.js';
import type { Entry } from '../log/entry.js';
import type { Operation } from '../operations/operation.js';
import { readChange } from './change.js';
import type { Problem } from './facts.js';
import { Fold } from './fold.js';
import { State } from './state.js';
import type { FoldSettings } from './turn.js';

export interface Conclusions {
  /** In the order in which they began. */
  operations: Operation[];
  /** Those that are open, the oldest first. */
  anomalies: Anomaly[];
  problems: Problem[];
}

/** The fold with all of its state in memory. */
export class Inspection {
  private readonly state = new State();
  private readonly fold: Fold;
  private lastSeq = 0;

  constructor(private readonly settings: FoldSettings) {
    this.fold = new Fold(this.state, settings);
  }

  add(entry: Entry): void {
    this.lastSeq = entry.seq;
    if (entry.type !== 'REPLACED') return this.fold.apply(readChange(entry));
    const keys = this.state.keys().sort();
    for (const key of keys) this.fold.settle(key, entry.watermark);
    for (const key of keys) this.fold.evict(key, entry);
  }

  /** What holds if nothing more happens until `now`. */
  finish(now: number): Conclusions {
    for (const key of this.state.keys()) {
      if (this.settings.snapshot) this.fold.review(key, { seq: this.lastSeq, at: now, watermark: now });
      else this.fold.settle(key, now);
    }
    const { operations, anomalies, problems } = this.fold.finish();
    return {
      operations: [...operations.values()].sort(
        (a, b) => compare(a.startedAt, b.startedAt) || (a.steps[0]?.seq ?? 0) - (b.steps[0]?.seq ?? 0),
      ),
      anomalies: [...anomalies.values()]
        .map(({ anomaly }) => anomaly)
        .filter(({ state }) => state === 'open')
        .sort((a, b) => compare(a.openedAt, b.openedAt)),
      problems,
    };
  }
}

const compare = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
