import type { Actor } from '#domain/audit/actor';
import type { Cell } from '#domain/csv';
import type { Change } from '#domain/history/changes';
import { changesOf, type Version } from '#domain/history/version';
import { readMetadata } from '#domain/kubernetes/metadata';
import type { ObjectEntry } from '#domain/log/entry';
import { iso, MINUTE } from '#domain/time';
import { actorsOf, mayBeBy } from '#event-log/actors';
import type { EntryFilter } from '#read-model/queries/entries';
import { given } from '#read-model/queries/sql';
import { STORAGE_KINDS } from '#read-model/reports/gaps';
import { mapBatches } from '#read-model/reports/snapshot';
import { readVersionPairs } from '#read-model/reports/versions';
import { byActor } from '../history/actors.js';
import { ACTOR_COLUMNS, bytes, type Columns, type Report } from './report.js';

type Happening = Partial<Omit<Change, 'op'>> & { op: Change['op'] | 'created' | 'first-seen' | 'deleted' };

interface Row {
  cluster: string;
  entry: ObjectEntry;
  actor: Actor | null;
  happening: Happening;
}

const shown = (value: unknown): Cell => (typeof value === 'object' && value ? JSON.stringify(value) : (value as Cell));

const sizeIn = ({ path = '' }: Happening, value: unknown): Cell =>
  /\.(requests|limits|capacity|allocatedResources)\.storage$/.test(path) ? bytes(String(shown(value) ?? '')) : null;

const COLUMNS: Columns<Row> = {
  cluster: (row) => row.cluster,
  seq: ({ entry }) => entry.seq,
  observed_at: ({ entry }) => iso(entry.observedAt),
  origin: ({ entry }) => entry.origin,
  kind: ({ entry }) => entry.kind,
  namespace: ({ entry }) => entry.namespace,
  name: ({ entry }) => entry.name,
  uid: ({ entry }) => entry.uid,
  resource_version: ({ entry }) => entry.resourceVersion,
  change: ({ happening }) => happening.op,
  field: ({ happening }) => happening.path,
  from: ({ happening }) => shown(happening.from),
  to: ({ happening }) => shown(happening.to),
  from_bytes: ({ happening }) => sizeIn(happening, happening.from),
  to_bytes: ({ happening }) => sizeIn(happening, happening.to),
  ...ACTOR_COLUMNS,
};

/** A list, and the start of a recording, show objects that were made long before. */
function wasJustMade({ type, origin, object, observedAt }: ObjectEntry): boolean {
  const age = observedAt - (readMetadata(object).createdAt ?? -Infinity);
  return type === 'ADDED' && (origin === 'watch' || age < MINUTE);
}

function happenings(version: Version): Happening[] {
  const { entry, previous } = version;
  if (entry.type === 'DELETED') return [...changesOf(version), { op: 'deleted' }];
  if (previous && previous.type !== 'DELETED') return changesOf(version);
  return [{ op: wasJustMade(entry) ? 'created' : 'first-seen' }];
}

export const changesReport = (filter: EntryFilter & { actor?: string }): Report<Row> => ({
  name: 'changes',
  columns: COLUMNS,
  filter,
  async read(snapshot) {
    const selected = { ...filter, kind: filter.kind ?? STORAGE_KINDS };
    const batches = await readVersionPairs(selected, given(filter.actor, mayBeBy))(snapshot);
    return mapBatches(batches, async (versions) => {
      const refs = versions.map((version) => ({ cluster: version.cluster, seq: version.entry.seq, version }));
      const actors = await actorsOf(snapshot.manager, refs, snapshot.heads);
      return versions
        .map((version, index) => ({ ...version, actor: actors[index] ?? null }))
        .filter(byActor(filter.actor))
        .flatMap((version) => happenings(version).map((happening) => ({ ...version, happening })));
    });
  },
});
