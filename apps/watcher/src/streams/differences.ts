import { isDeepStrictEqual } from 'node:util';
import { isReduced, reducedContent } from '#domain/kubernetes/keep';
import type { KubeObject } from '#domain/kubernetes/objects';
import { objectDraft } from '#domain/log/drafts';
import type { ObjectDraft } from '#domain/log/entry';
import { limitNesting } from '#domain/log/nesting';
import { inBatches } from '#event-log/batches';
import { liveObjects } from '#event-log/live-objects';
import { latestVersions } from '#event-log/read';
import { columnText } from '#event-log/sql';
import type { Collection } from '#kube/client/collection';
import type { Target } from '../target.js';

const DELETIONS_PER_BATCH = 500;

export interface Differences {
  drafts: ObjectDraft[];
  /** The list's. */
  resourceVersion: string;
}

/**
 * Lists a collection and yields, page by page, the entries that would make the log agree with it. Only names and uids
 * are held for the whole list.
 */
export async function* differences(
  { manager, cluster }: Target,
  collection: Collection,
  signal: AbortSignal,
): AsyncGenerator<Differences> {
  const { kind, namespace, excludeNamespaces } = collection.selection;
  // An imported recording may have left several objects of one name. An array for every name would cost megabytes.
  const unlisted = new Map<string, string | string[]>();
  for await (const page of liveObjects(manager, cluster, kind, namespace)) {
    for (const live of page.filter((object) => !excludeNamespaces.includes(object.namespace ?? ''))) {
      const name = nameOf(live);
      const others = unlisted.get(name);
      unlisted.set(name, others === undefined ? live.uid : [others, live.uid].flat());
    }
  }

  const deletionsOf = async (uids: string[]): Promise<ObjectDraft[]> =>
    [...(await latestVersions(manager, cluster, uids)).values()].flatMap(
      ({ object }) => objectDraft({ observedAt: Date.now(), type: 'DELETED', origin: 'inferred', object }) ?? [],
    );

  let resourceVersion = '';
  for await (const page of collection.list(signal)) {
    ({ resourceVersion } = page);
    const observedAt = Date.now();
    const listed = page.items.flatMap(
      (object) => objectDraft({ observedAt, type: 'ADDED', origin: 'list', object }) ?? [],
    );
    const namesakes = listed.flatMap((draft) => {
      const uids = [unlisted.get(nameOf(draft)) ?? []].flat();
      unlisted.delete(nameOf(draft));
      return uids.filter((uid) => uid !== columnText(draft.uid));
    });
    // The earlier bearer of a name ends first, so that the log never shows two objects of one name.
    const drafts = await deletionsOf(namesakes);
    const logged = await latestVersions(
      manager,
      cluster,
      listed.map(({ uid }) => uid),
    );
    for (const draft of listed) {
      const last = logged.get(columnText(draft.uid));
      if (!last || last.type === 'DELETED') drafts.push(draft);
      else if (!isSame(kind, last.object, limitNesting(draft.object))) drafts.push({ ...draft, type: 'MODIFIED' });
    }
    yield { drafts, resourceVersion };
  }
  for await (const uids of inBatches([...unlisted.values()].flat(), DELETIONS_PER_BATCH)) {
    signal.throwIfAborted();
    yield { drafts: await deletionsOf(uids), resourceVersion };
  }
}

const nameOf = ({ namespace, name }: { namespace: string | null; name: string }): string =>
  [namespace, columnText(name)].join('/');

/** By content, since a restored etcd hands out resourceVersions again. A newer API version alone is no change. */
const isSame = (kind: string, logged: KubeObject, listed: KubeObject): boolean =>
  isReduced(kind)
    ? reducedContent(logged) === reducedContent(listed)
    : isDeepStrictEqual({ ...logged, apiVersion: null }, { ...listed, apiVersion: null });
