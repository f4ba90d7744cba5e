import { ATTRIBUTES_CLASS, CLAIM, KINDS, STORAGE_CLASS, VOLUME } from '#domain/kubernetes/objects';
import { ChangeFilter, statementDraft } from '#domain/log/drafts';
import { recordingWatermark, type Coverage, type Entry, type EntryDraft } from '#domain/log/entry';
import { iso } from '#domain/time';
import { DUMP_COMMAND } from '#kube/input/documents';
import { InputError } from '#kube/input/input-error';
import { readInputs } from '#kube/input/inputs';
import type { RecordedChange } from '#kube/input/recording';

/** What one check judges: a log that exists only in memory. */
export interface Material {
  source: string;
  entries: Entry[];
  now: number;
  /** Some of it is the state at one moment, with no past. */
  snapshot: boolean;
  /** Where the input itself names them. */
  cluster?: string;
  context?: string;
}

type Stamped = [draft: EntryDraft, watermark: number | null];

const STORAGE_KINDS: string[] = [CLAIM, VOLUME, STORAGE_CLASS, ATTRIBUTES_CLASS];

export const numbered = (drafts: Stamped[], firstSeq = 1): Entry[] =>
  drafts.map(([draft, watermark], index) => Object.assign(draft, { seq: firstSeq + index, watermark }));

export const coverageDrafts = (coverage: Coverage[], at: number): Stamped[] =>
  coverage.map((statement) => [statementDraft('COVERAGE', at, statement), null]);

export async function readMaterial(paths: string[], givenNow: number | undefined): Promise<Material> {
  const { sources, snapshot, changes } = await readInputs(paths);
  const source = sources.length > 3 ? `${sources[0]} and ${sources.length - 1} more` : sources.join(', ');
  const { cluster, ordered } = inOrder(source, changes);
  const isSnapshot = snapshot.size > 0;
  const now = givenNow ?? (isSnapshot ? Date.now() : (ordered.at(-1)?.draft.observedAt ?? 0));
  const past = ordered.filter(({ draft }) => draft.observedAt <= now);
  const { drafts: present, unnamed } = snapshot.finish(now);

  if (![...present, ...past.map(({ draft }) => draft)].some(isStorageObject)) {
    const first = ordered.find(({ draft }) => isStorageObject(draft))?.draft;
    throw new InputError(
      source,
      first
        ? `nothing was recorded by ${iso(now)}; give a --now from ${iso(first.observedAt)} on`
        : `there is no claim, volume or storage class in it; give the output of: ${DUMP_COMMAND}`,
    );
  }

  // A recording covers every kind, but not for the objects of a snapshot beside it.
  const held = new Set<string>([...snapshot.kinds, ...past.map(({ draft }) => draft.kind)]);
  const lacking = isSnapshot ? KINDS.filter((kind) => !held.has(kind) || unnamed.has(kind)) : [];
  const filter = new ChangeFilter();
  const entries = numbered([
    ...coverageDrafts(
      lacking.map((kind) => ({ kind, namespace: null, status: 'unwatched' })),
      past[0]?.draft.observedAt ?? now,
    ),
    ...past
      .filter(({ draft, exported }) => exported !== null || filter.admits(draft))
      .map(({ draft, exported }): Stamped => [
        draft,
        exported ? exported.watermark : recordingWatermark(draft.observedAt),
      ]),
    ...present.map((draft): Stamped => [draft, null]),
  ]);
  // With an export's own numbers, steps and ids are those of the server that it came from.
  if (!isSnapshot && past.every(({ exported }) => exported)) {
    entries.forEach((entry, index) => (entry.seq = past[index]?.exported?.seq ?? entry.seq));
  }
  return { source, entries, now, snapshot: isSnapshot, cluster };
}

const isStorageObject = ({ kind, type }: EntryDraft): boolean =>
  STORAGE_KINDS.includes(kind) && (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED');

/** By time, as recordings are imported. Exports of one cluster may overlap, and come in any order. */
function inOrder(source: string, changes: RecordedChange[]): { cluster?: string; ordered: RecordedChange[] } {
  const clusters = [...new Set(changes.flatMap(({ exported }) => exported?.cluster ?? []))];
  if (clusters.length > 1) {
    throw new InputError(source, `these are exports of several clusters (${clusters.join(', ')}); check one at a time`);
  }
  const exports = new Map(
    changes.flatMap((change) => (change.exported ? [[change.exported.seq, change] as const] : [])),
  );
  const ordered = [...changes.filter(({ exported }) => !exported), ...exports.values()].sort(
    (a, b) => a.draft.observedAt - b.draft.observedAt || (a.exported?.seq ?? 0) - (b.exported?.seq ?? 0),
  );
  return { cluster: clusters[0], ordered };
}
