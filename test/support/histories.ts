import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { objectDraft } from '#domain/log/drafts';
import { isChange, type EntryDraft } from '#domain/log/entry';
import * as build from './scenario.js';

const TRACES = new URL('../fixtures/traces/', import.meta.url);

export const TRACE_FILES = readdirSync(TRACES).filter((file) => file.endsWith('.jsonl'));

export const traceDrafts = (file: string): EntryDraft[] =>
  readFileSync(new URL(file, TRACES), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .flatMap((line) => objectDraft({ ...line, observedAt: Date.parse(line.observedAt), origin: 'recording' }) ?? []);

export const byTime = (drafts: EntryDraft[]) => drafts.toSorted((a, b) => a.observedAt - b.observedAt);

/** How late each kind's watch is, in milliseconds. Within a kind the order stays. */
export const lateness = fc.array(fc.integer({ min: 0, max: 90_000 }), { minLength: 7, maxLength: 7 });

export function delayKinds(drafts: EntryDraft[], delays: number[]) {
  const kinds = [...new Set(drafts.map(({ kind }) => kind))];
  const delayOf = (draft: EntryDraft) => (isChange(draft) ? delays[kinds.indexOf(draft.kind) % delays.length] : 0);
  return byTime(drafts.map((draft) => ({ ...draft, observedAt: draft.observedAt + delayOf(draft) })));
}

const pick = fc.constantFrom;
const names = pick('data-pg-0', 'data-pg-1', 'solo');
const sizes = pick('1Gi', '2Gi', '2048Mi', '5Gi');
const maybe = <T>(...values: T[]) => pick(undefined, undefined, ...values);
const errors = pick(
  build.rpc('Internal'),
  build.rpc('OutOfRange'),
  build.rpc('FailedPrecondition'),
  build.rpc('InvalidArgument'),
);
const generation = (name: string, reborn: boolean) => `uid-${name}${reborn ? '-2' : ''}`;
const rarely = pick(false, false, false, false, false, true);

type Maker = (now: string, index: number) => object;

const claims = fc
  .record({
    name: names,
    reborn: rarely,
    phase: pick('Bound', 'Bound', 'Bound', 'Bound', 'Pending', 'Lost'),
    request: sizes,
    capacity: sizes,
    allocated: fc.option(sizes, { nil: undefined }),
    status: maybe('ControllerResizeInProgress', 'ControllerResizeInfeasible', 'NodeResizePending', 'NodeResizeFailed'),
    wanted: maybe('gold', 'silver'),
    current: maybe('gold'),
    modify: maybe(['Pending'], ['InProgress', 'gold'], ['Infeasible', 'silver'], ['', 'gold']),
    types: fc.subarray(['Resizing', 'FileSystemResizePending', 'ControllerResizeError'], { maxLength: 2 }),
    error: errors,
    deleting: maybe(undefined, '0'),
    labels: maybe({ app: 'pg' }),
  })
  .map(
    (given): Maker =>
      (now) =>
        build.claim({
          ...given,
          uid: generation(given.name, given.reborn),
          conditions: given.types.map((type) =>
            build.shown(type, now, type.endsWith('Error') ? given.error : undefined),
          ),
          managedFields: [build.written('request', 'helm', now)],
        }),
  );

const volumes = fc
  .record({
    claim: names,
    capacity: sizes,
    policy: pick('Delete', 'Retain'),
    phase: pick('Bound', 'Bound', 'Bound', 'Released', 'Failed'),
    zones: maybe(['a'], ['b'], ['a', 'b']),
    handle: maybe('shared'),
    deleting: maybe(undefined, '0'),
  })
  .map(
    (given): Maker =>
      () =>
        build.volume(given),
  );

const pods = fc
  .record({
    name: pick('app', 'pg-0'),
    claims: fc.uniqueArray(names, { minLength: 1 }),
    phase: pick('Pending', 'Running'),
  })
  .map(
    (given): Maker =>
      () =>
        build.pod(given),
  );

const classes = fc.oneof(
  fc
    .record({
      provisioner: pick(build.DRIVER, 'other.example.com'),
      reclaimPolicy: pick('Delete', 'Retain'),
      volumeBindingMode: maybe('WaitForFirstConsumer'),
    })
    .map(
      (given): Maker =>
        () =>
          build.storageClass(given),
    ),
  pick('gold', 'silver').map(
    (name): Maker =>
      () =>
        build.attributesClass(name),
  ),
);

const sets = fc.record({ replicas: pick(1, 2), request: sizes }).map(
  (given): Maker =>
    () =>
      build.statefulSet(given),
);

const events = fc
  .record({
    name: names,
    reason: pick('VolumeResizeFailed', 'VolumeModifyFailed', 'FailedMount', 'ExternalExpanding'),
    error: errors,
    onPod: fc.boolean(),
  })
  .map(
    ({ name, reason, error, onPod }): Maker =>
      (now, index) =>
        (onPod && reason === 'VolumeResizeFailed') || reason === 'FailedMount'
          ? build.event(reason, `failed for volume "pv-${name}": ${error}`, {
              on: build.pod(),
              last: now,
              count: index + 1,
            })
          : build.event(reason, error, { on: build.claim({ name }), last: now, count: index + 1 }),
  );

const moments = fc.record({
  make: fc.oneof(
    { arbitrary: claims, weight: 5 },
    { arbitrary: volumes, weight: 3 },
    { arbitrary: events, weight: 2 },
    pods,
    classes,
    sets,
  ),
  deleted: rarely,
});

/** A few objects that change at random, far more wildly than in any cluster, and share all that rules can join on. */
export const wildHistory = (pauses: number[]) =>
  fc.array(fc.tuple(pick(...pauses), moments), { minLength: 30, maxLength: 120 }).map((steps) => {
    const scenario = new build.Scenario();
    let seconds = 0;
    for (const [index, [pause, { make, deleted }]] of steps.entries()) {
      seconds += pause;
      const object = make(`${seconds}s`, index) as { kind: string };
      if (deleted && object.kind !== 'Event') scenario.lose(`${seconds}s`, object);
      else scenario.see(`${seconds}s`, object);
    }
    return scenario.drafts;
  });
