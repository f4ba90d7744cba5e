import type { ClassFacts } from '../anomalies/context.js';
import type { VolumeClass } from '../kubernetes/classes.js';
import { asksForReplication } from '../kubernetes/volume.js';
import { isCovered } from '../log/coverage.js';
import type { Coverage, Entry } from '../log/entry.js';
import { evidenceTime } from '../operations/version.js';
import type { Facts } from './facts.js';
import { classKey, COVERAGE_KEY } from './keys.js';
import type { Key, Shared } from './slots.js';
import type { State } from './state.js';
import { track, type Turn } from './turn.js';

// Classes and coverage are read by any number of subjects. A change to them touches none: it is kept, each subject
// catches up with it before anything else happens to that subject, and a sweep in the background visits the rest.

const MAX_CHANGES = 32;

export const changeAsOf = <Value>(
  slot: Shared<Value> | undefined,
  seq: number,
): Shared<Value>['changes'][number] | undefined => slot?.changes.findLast((change) => change.seq <= seq);

function noteChange<Value>(
  slot: Shared<Value>,
  key: Key,
  value: Value,
  initial: Value,
  entry: Entry,
  facts: Facts,
): void {
  if (JSON.stringify(slot.changes.at(-1)?.value ?? initial) === JSON.stringify(value)) return;
  const { seq, observedAt: at, watermark } = entry;
  slot.changes = [...slot.changes, { seq, at, watermark, value }].slice(-MAX_CHANGES);
  facts.sweeps.add(key);
}

export function foldClass({ entry, state, facts }: Turn, view: VolumeClass): void {
  const key = classKey(view.kind, view.name);
  const slot = state.edit(key);
  const known = slot.tracked?.view.uid === view.uid ? slot.changes.at(-1)?.value : undefined;
  const { driver, reclaimPolicy, bindingMode, parameters } = view;
  const secretName = parameters['csi.storage.k8s.io/controller-expand-secret-name'];
  const value: ClassFacts = {
    driver,
    reclaimPolicy,
    bindingMode,
    replicated: asksForReplication(parameters),
    expandSecret: secretName
      ? { name: secretName, namespace: parameters['csi.storage.k8s.io/controller-expand-secret-namespace'] }
      : undefined,
    createdAt: known ? known.createdAt : evidenceTime(view.createdAt, entry),
  };
  noteChange(slot, key, entry.type === 'DELETED' ? null : value, null, entry, facts);
  track(slot, facts.classes, view, entry);
}

export function foldCoverage(state: State, facts: Facts, entry: Entry, { kind, namespace, status }: Coverage): void {
  const slot = state.edit(COVERAGE_KEY);
  const others = (slot.changes.at(-1)?.value ?? []).filter(
    (known) => known.kind !== kind || (namespace !== null && known.namespace !== namespace),
  );
  const isException = isCovered(others, kind, namespace) !== (status === 'covered');
  noteChange(slot, COVERAGE_KEY, isException ? [...others, { kind, namespace, status }] : others, [], entry, facts);
}
