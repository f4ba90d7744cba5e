import { record, records, text } from '#domain/kubernetes/fields';
import { isNamespaced, type Kind, type KubeObject } from '#domain/kubernetes/objects';
import { MINUTE, SECOND } from '#domain/time';
import { parseObject, statusError, type KubeConnection } from './connection.js';
import { failedWith, KubeError } from './kube-error.js';

const PAGE_SIZE = 500;
const MAX_EVENT = 16 * 1024 * 1024;
/** The API server gives up on a list after a minute. */
const LIST_PATIENCE = MINUTE + 5 * SECOND;
export const SHORT_PATIENCE = 10 * SECOND;

/** Each kind's resource and its API versions, best first. */
const RESOURCES: Record<Kind, [plural: string, ...apiVersions: string[]]> = {
  PersistentVolumeClaim: ['persistentvolumeclaims', 'v1'],
  PersistentVolume: ['persistentvolumes', 'v1'],
  StorageClass: ['storageclasses', 'storage.k8s.io/v1'],
  VolumeAttributesClass: [
    'volumeattributesclasses',
    'storage.k8s.io/v1',
    'storage.k8s.io/v1beta1',
    'storage.k8s.io/v1alpha1',
  ],
  Pod: ['pods', 'v1'],
  StatefulSet: ['statefulsets', 'apps/v1'],
  Event: ['events', 'v1'],
};

export interface Selection {
  kind: Kind;
  /** Null for all namespaces, and for kinds that have none. */
  namespace: string | null;
  excludeNamespaces: readonly string[];
}

export interface Page {
  /** With the `kind` and `apiVersion` that a list leaves out, so that they equal what a watch sends. */
  items: KubeObject[];
  resourceVersion: string;
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
  resourceVersion: string;
}

/** The objects of one kind, read as raw JSON so that unknown fields survive. */
export class Collection {
  private apiVersion?: string;

  constructor(
    private readonly connection: KubeConnection,
    readonly selection: Selection,
  ) {}

  /** The pages of one consistent list. Throws `expired` if the server drops the snapshot before the last is read. */
  async *list(signal?: AbortSignal): AsyncGenerator<Page> {
    let token: string | undefined;
    do {
      const query = { limit: String(PAGE_SIZE), ...(token && { continue: token }) };
      const list = await this.get(query, LIST_PATIENCE, signal);
      token = text(record(list.metadata).continue);
      const type = { kind: this.selection.kind, apiVersion: this.apiVersion };
      yield { items: records(list.items).map((item) => ({ ...type, ...item })), resourceVersion: versionOf(list) };
    } while (token);
  }

  /** The version at which the collection stands now. */
  async currentVersion(signal?: AbortSignal): Promise<string> {
    return versionOf(await this.get({ limit: '1' }, SHORT_PATIENCE, signal));
  }

  /** Resolves once the watch is open, to its events as they arrive together. It ends when the server ends it. */
  async watch(from: string, timeoutSeconds: number, signal?: AbortSignal): Promise<AsyncGenerator<WatchEvent[]>> {
    const query = {
      watch: 'true',
      resourceVersion: from,
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(timeoutSeconds),
    };
    const patience = (timeoutSeconds + 5) * SECOND;
    return events(await this.request(query, (path) => this.connection.open(path, { signal, patience })));
  }

  private get(query: Record<string, string>, patience: number, signal?: AbortSignal): Promise<KubeObject> {
    return this.request(query, (path) => this.connection.get(path, { signal, patience }));
  }

  /** Tries the API version that worked last, then the others: an upgrade of the cluster may have removed it. */
  private async request<T>(query: Record<string, string>, send: (path: string) => Promise<T>): Promise<T> {
    const { kind, namespace, excludeNamespaces } = this.selection;
    const [plural, ...apiVersions] = RESOURCES[kind];
    const search = new URLSearchParams(query);
    if (excludeNamespaces.length > 0) {
      search.set('fieldSelector', excludeNamespaces.map((name) => `metadata.namespace!=${name}`).join(','));
    }
    const within = namespace === null ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
    for (const apiVersion of new Set(this.apiVersion ? [this.apiVersion, ...apiVersions] : apiVersions)) {
      try {
        const root = apiVersion === 'v1' ? 'api' : 'apis';
        const answer = await send(`/${root}/${apiVersion}${within}/${plural}?${search.toString()}`);
        this.apiVersion = apiVersion;
        return answer;
      } catch (error) {
        if (!failedWith(error, 'missing')) throw error;
      }
    }
    throw new KubeError('missing', `The API server does not offer ${plural}.`);
  }
}

export interface NamespaceScope {
  /** Empty for all. */
  namespaces: readonly string[];
  excludeNamespaces: readonly string[];
}

/** The selections that together cover a kind within a scope. */
export function selectionsOf(kind: Kind, { namespaces, excludeNamespaces }: NamespaceScope): Selection[] {
  if (!isNamespaced(kind)) return [{ kind, namespace: null, excludeNamespaces: [] }];
  if (namespaces.length === 0) return [{ kind, namespace: null, excludeNamespaces }];
  return [...new Set(namespaces)]
    .filter((namespace) => !excludeNamespaces.includes(namespace))
    .map((namespace) => ({ kind, namespace, excludeNamespaces: [] }));
}

function versionOf(object: KubeObject): string {
  const version = text(record(object.metadata).resourceVersion);
  if (!version) throw new KubeError('malformed', 'The API server sent an answer without a resourceVersion.');
  return version;
}

async function* events(chunks: AsyncIterable<string>): AsyncGenerator<WatchEvent[]> {
  let rest = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (rest.length > MAX_EVENT) throw new KubeError('bad-event', 'The API server sent an event of over 16 MiB.');
    const batch: WatchEvent[] = [];
    try {
      for (const line of lines) if (line.trim() !== '') batch.push(parseEvent(line));
    } finally {
      // The events before an error are good, and may be versions that no list can bring back.
      if (batch.length > 0) yield batch;
    }
  }
  if (rest.trim() !== '') throw new KubeError('unreachable', 'A watch ended in the middle of an event.');
}

function parseEvent(line: string): WatchEvent {
  const { type, object: given } = parseObject(line) ?? {};
  const object = record(given);
  if (type === 'ERROR') throw statusError(object);
  const resourceVersion = text(record(object.metadata).resourceVersion);
  if (resourceVersion && (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED' || type === 'BOOKMARK')) {
    return { type, object, resourceVersion };
  }
  throw new KubeError('bad-event', 'A watch sent a line that is no event. Check any proxy before the API server.');
}
