import { kubectlFor, type Kubectl } from '../anomalies/kubectl.js';
import { Watches, type Moment } from '../anomalies/watches.js';
import type { Metadata } from '../kubernetes/metadata.js';
import { surroundings } from './contexts.js';
import type { Facts } from './facts.js';
import { judge } from './judge.js';
import { alive, type Key, type SubjectKey } from './slots.js';
import { dueOf, type State } from './state.js';
import type { FoldSettings } from './turn.js';

/** Keeps each subject's anomalies in step with the log and the watermark. */
export class Subjects {
  private readonly watches: Watches;
  private readonly kubectl: Kubectl;

  constructor(
    private readonly state: State,
    facts: Facts,
    settings: FoldSettings,
  ) {
    this.watches = new Watches(settings, facts);
    this.kubectl = kubectlFor(settings.context);
  }

  /** Goes through what happened since the subject's last entry, in order: changes of shared slots, and deadlines. */
  settle(key: SubjectKey, watermark: number | null): void {
    for (let change = this.nextSharedChange(key); change; change = this.nextSharedChange(key)) {
      this.passDeadlines(key, change.watermark);
      this.evaluate(key, change);
    }
    this.passDeadlines(key, watermark);
  }

  evaluate(key: SubjectKey, moment: Moment): void {
    const slot = this.state.edit(key);
    const subject = alive<Metadata>(slot);
    slot.asOf = moment.seq;
    slot.reads = [];
    if (slot.watches.some(({ uid }) => uid !== subject?.uid)) this.resolveAll(key, moment.at);
    if (!subject) return;
    const around = surroundings(this.state, this.kubectl, moment.seq, slot.reads);
    if (!around.covers(subject.kind, subject.namespace)) {
      // What is known of it has gone stale: that proves neither a new anomaly nor the end of an open one.
      slot.watches = slot.watches.filter(({ open }) => open).map((watch) => ({ ...watch, due: undefined }));
      return;
    }
    const judgement = judge(this.state, around, key);
    if (judgement) slot.watches = this.watches.reconcile(slot.watches, judgement.held, judgement.about, moment);
  }

  resolveAll(key: SubjectKey, at: number): void {
    const slot = this.state.edit(key);
    for (const watch of slot.watches) this.watches.resolve(watch, at);
    slot.watches = [];
  }

  private nextSharedChange(key: SubjectKey): Moment | undefined {
    const slot = this.state.read(key);
    let next: Moment | undefined;
    for (const read of slot?.reads ?? []) {
      const change = this.state
        .read(read as Key<'class' | 'coverage'>)
        ?.changes.find(({ seq }) => seq > (slot?.asOf ?? 0));
      if (change && change.seq < (next?.seq ?? Infinity)) next = change;
    }
    return next;
  }

  private passDeadlines(key: SubjectKey, watermark: number | null): void {
    const slot = this.state.read(key);
    if (!slot || watermark === null || (dueOf(slot) ?? Infinity) > watermark) return;
    this.evaluate(key, { seq: slot.asOf, at: watermark, watermark });
  }
}
