import { KINDS } from '#domain/kubernetes/objects';
import { statementDraft } from '#domain/log/drafts';
import { append } from '#event-log/append';
import { readCursors } from '#event-log/cursors';
import type { Lease } from '#event-log/leases';
import { selectionsOf, type Selection } from '#kube/client/collection';
import { streamKey, type Progress, type StreamCursor } from '../streams/progress.js';
import type { Target } from '../target.js';

export interface Start {
  selection: Selection;
  cursor: StreamCursor;
}

/**
 * Where each stream goes on. All begin with a list if the cluster is new or replaced, if its log came from an export,
 * or if other namespaces were watched before.
 */
export async function startingCursors(
  { manager, cluster, options }: Target,
  lease: Lease,
  { replaced, watermark }: { replaced: boolean; watermark: number | null },
): Promise<Start[]> {
  const scope = JSON.stringify([options.namespaces.toSorted(), options.excludeNamespaces.toSorted()]);
  const stored = (await readCursors<Progress>(manager, cluster)).filter(({ state }) => state.scope === scope);
  const byKey = new Map(stored.map((cursor) => [streamKey(cursor), cursor]));
  const currentTo = replaced ? null : watermark;
  const state = { scope, coverage: null, currentTo, heardAt: null, comparedAt: null };
  const starts = KINDS.flatMap((kind) => selectionsOf(kind, options)).map((selection) => {
    const { kind, namespace } = selection;
    return { selection, cursor: byKey.get(streamKey(selection)) ?? { kind, namespace, resourceVersion: null, state } };
  });
  if (stored.length > 0) return starts;

  // After a replacement the old watermark stands, and must not make the absence of anything count yet.
  const unwatched = KINDS.filter((kind) => replaced || selectionsOf(kind, options)[0]?.namespace !== null);
  await append(manager, lease, {
    resetCursors: true,
    cursors: starts.map(({ cursor }) => cursor),
    drafts: unwatched.map((kind) =>
      statementDraft('COVERAGE', Date.now(), { kind, namespace: null, status: 'unwatched' }),
    ),
  });
  return starts;
}
