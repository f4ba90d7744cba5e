import type { Moment } from '../anomalies/watches.js';
import { claimKey } from '../kubernetes/claim.js';
import type { Metadata } from '../kubernetes/metadata.js';
import type { Entry, ObjectEntry } from '../log/entry.js';
import { closeHistory } from '../operations/advance.js';
import { describeOperation } from '../operations/describe.js';
import type { OperationTrack } from '../operations/history.js';
import { HOUR } from '../time.js';
import type { Change } from './change.js';
import { foldClaim } from './claims.js';
import { eventsOf } from './contexts.js';
import { foldEvent } from './events.js';
import { Facts, type Tracked } from './facts.js';
import { objectKey, volumeKey } from './keys.js';
import { foldClass, foldCoverage } from './shared.js';
import { alive, isSubjectKey, typeOf, type ClaimSlot, type Key, type SubjectKey } from './slots.js';
import type { State } from './state.js';
import { Subjects } from './subjects.js';
import { endTracking, type FoldSettings, type Turn } from './turn.js';
import { foldVolume } from './volumes.js';
import { foldPod, foldStatefulSet } from './workloads.js';

// An operation that has ended stays in the state for this long, in case an Event about it arrives late.
const EVENT_LATENESS = HOUR;
const MAX_ENDED_OPERATIONS = 8;

/**
 * `(state, entries) → (state, facts)`, with no clock and no I/O. The result does not depend on how the log is cut into
 * batches, nor on when `settle` is called between them, so the worker, `rebuild` and `check` all conclude the same.
 */
export class Fold {
  private readonly facts = new Facts();
  private readonly subjects: Subjects;
  private readonly touched = new Set<SubjectKey>();
  private readonly claimsToDescribe = new Set<Key<'claim'>>();

  constructor(
    private readonly state: State,
    private readonly settings: FoldSettings,
  ) {
    this.subjects = new Subjects(state, this.facts, settings);
  }

  /** Takes in any entry but `REPLACED`, for which every slot must be settled and then evicted. */
  apply(change: Change): void {
    const { entry } = change;
    if (change.type === 'statement') {
      if (entry.type === 'COVERAGE') foldCoverage(this.state, this.facts, entry, entry.object);
      return;
    }
    this.dispatch(change);
    for (const key of this.touched) {
      // A snapshot has no time in which anything could open or resolve, so it is judged once, when it is whole.
      if (!this.settings.snapshot)
        this.subjects.evaluate(key, { seq: entry.seq, at: entry.observedAt, watermark: entry.watermark });
      if (typeOf(key) === 'claim') this.retireOperations(key as Key<'claim'>, entry.observedAt);
    }
    this.touched.clear();
  }

  /** Opens and resolves what the watermark and the changes of classes and coverage call for. */
  settle(key: Key, watermark: number | null): void {
    if (isSubjectKey(key)) this.subjects.settle(key, watermark);
  }

  /** Judges a subject anew though nothing happened to it, as is needed after the settings have changed. */
  review(key: Key, moment: Moment): void {
    if (!isSubjectKey(key)) return;
    this.subjects.settle(key, moment.watermark);
    this.subjects.evaluate(key, moment);
  }

  /** Ends what a slot holds, because another cluster has taken the name. Claims must go before volumes. */
  evict(key: Key, entry: Entry): void {
    const slot = this.state.read(key);
    if (!slot || typeOf(key) === 'coverage') return;
    if (isSubjectKey(key)) this.subjects.resolveAll(key, entry.observedAt);
    if ('history' in slot) {
      closeHistory(slot.history, entry, entry.observedAt, 'The cluster was replaced');
      this.describe(slot, slot.history.operations);
    }
    if ('tracked' in slot) endTracking<Metadata>(slot, this.trackedFacts(key), entry, 'replaced');
    this.state.remove(key);
  }

  finish(): Facts {
    for (const key of this.claimsToDescribe) {
      const slot = this.state.read(key);
      if (slot) this.describe(slot, slot.history.operations);
    }
    this.claimsToDescribe.clear();
    return this.facts;
  }

  private dispatch(change: Change & { entry: ObjectEntry }): void {
    const { entry } = change;
    if (change.type === 'unreadable') return this.report(entry, change.message);
    if (change.type === 'statement') return;
    if (entry.type === 'DELETED' && change.type !== 'event') {
      const holder = this.state.read(objectKey(entry))?.tracked;
      // The deletion of an object whose successor has already taken its name.
      if (holder && holder.goneAt === undefined && holder.view.uid !== change.view.uid) return;
    }
    const turn = this.turnOf(entry);
    switch (change.type) {
      case 'claim':
        return foldClaim(turn, change.view);
      case 'volume':
        return foldVolume(turn, change.view);
      case 'class':
        return foldClass(turn, change.view);
      case 'pod':
        return foldPod(turn, change.view);
      case 'set':
        return foldStatefulSet(turn, change.view);
      case 'event':
        return foldEvent(turn, change.view);
    }
  }

  private report(entry: ObjectEntry, message: string): void {
    const { seq, observedAt, kind, namespace, name, uid } = entry;
    this.facts.problems.push({ seq, observedAt, subject: { kind, namespace, name, uid }, message });
    const key = objectKey(entry);
    const known = alive<Metadata>(this.state.read(key));
    // Its last readable version stands in, so that it does not live on for ever.
    if (key && known?.uid === uid && entry.type === 'DELETED') {
      this.dispatch({ type: typeOf(key), view: known, entry } as Change & { entry: ObjectEntry });
    }
  }

  private turnOf(entry: ObjectEntry): Turn {
    const { state, facts, settings } = this;
    const touch: Turn['touch'] = (key) => {
      if (!this.touched.has(key)) this.subjects.settle(key, entry.watermark);
      this.touched.add(key);
      const slot = state.edit(key);
      slot.touchedAt = entry.observedAt;
      return slot;
    };
    return { entry, state, facts, settings, touch };
  }

  private retireOperations(key: Key<'claim'>, now: number): void {
    const slot = this.state.edit(key);
    const { history } = slot;
    if (history.operations.length === 0) return;
    this.claimsToDescribe.add(key);
    for (const operation of history.operations) {
      const volume = operation.volumeName === undefined ? undefined : this.state.read(volumeKey(operation.volumeName));
      operation.driver = volume?.tracked?.view.driver ?? operation.driver;
    }
    const retired = history.operations
      .filter(({ end }) => end)
      .filter(
        ({ end }, index, ended) =>
          index < ended.length - MAX_ENDED_OPERATIONS || (end?.at ?? now) < now - EVENT_LATENESS,
      );
    this.describe(slot, retired);
    history.operations = history.operations.filter((operation) => !retired.includes(operation));
  }

  private describe(slot: ClaimSlot, operations: OperationTrack[]): void {
    if (!slot.tracked) return;
    const claim = claimKey(slot.tracked.view);
    for (const operation of operations) {
      const events = eventsOf(this.state, slot, operation.claimUid, operation.volumeName);
      this.facts.operations.set(
        operation.id,
        describeOperation(this.settings.cluster, claim, operation, slot.history, events),
      );
    }
  }

  private trackedFacts(key: Key): Map<string, Tracked<Metadata>> {
    const { claims, volumes, classes, pods, statefulSets } = this.facts;
    const byType = { claim: claims, volume: volumes, class: classes, pod: pods, set: statefulSets };
    return byType[typeOf(key) as keyof typeof byType];
  }
}
