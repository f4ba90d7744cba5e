import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createCertificate } from './certificate.js';
import { removeDirectory, temporaryDirectory } from './processes.js';

const KIND_OF: Record<string, string> = {
  persistentvolumeclaims: 'PersistentVolumeClaim',
  persistentvolumes: 'PersistentVolume',
  storageclasses: 'StorageClass',
  volumeattributesclasses: 'VolumeAttributesClass',
  pods: 'Pod',
  statefulsets: 'StatefulSet',
  events: 'Event',
};
const ROUTE = /^\/apis?\/((?:[\w.]+\/)?v\w+)(?:\/namespaces\/([^/]+))?\/(\w+)$/;

export interface MockObject {
  kind: string;
  metadata: { name: string; namespace?: string; uid?: string; resourceVersion?: string; [field: string]: unknown };
  [field: string]: unknown;
}

export interface MockRequest {
  kind?: string;
  apiVersion?: string;
  namespace?: string;
  watch: boolean;
  query: URLSearchParams;
  token?: string;
  at: number;
}

export const status = (code: number, message = 'refused') => ({ kind: 'Status', code, message });

export const answer = (response: ServerResponse, code: number, body: object = status(code), headers = {}) =>
  response.writeHead(code, { 'Content-Type': 'application/json', ...headers }).end(JSON.stringify(body));

export const mockClaim = (name: string, size = '1Gi', namespace = 'default'): MockObject => ({
  kind: 'PersistentVolumeClaim',
  metadata: { name, namespace },
  spec: { resources: { requests: { storage: size } } },
});

export async function startMockApiServer() {
  const mock = new MockApiServer();
  await once(mock.server.listen(0, '127.0.0.1'), 'listening');
  return mock;
}

/** Lists and watches over TLS as the API server does them, with ways to go wrong that a real one has only by chance. */
export class MockApiServer {
  readonly certificate = createCertificate();
  readonly server = createServer(this.certificate, (request, response) => this.serve(request, response));
  readonly directory = temporaryDirectory();
  readonly requests: MockRequest[] = [];
  clusterUid = randomUUID();
  accepts = (token?: string) => token === 'secret';
  /** Answers in the server's place by returning anything truthy. */
  intercept: (request: MockRequest, response: ServerResponse) => unknown = () => false;
  pageSize = 500;
  private revision = 1;
  private compactedAt = 0;
  private objects = new Map<string, MockObject>();
  private history: { type: string; object: MockObject }[] = [];
  private readonly snapshots = new Map<string, { items: MockObject[]; resourceVersion: string }>();
  private readonly watches = new Map<ServerResponse, MockRequest>();

  get url() {
    return `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  kubeconfig({ user = { token: 'secret' } as object, cluster = {}, contexts = ['mock'] } = {}) {
    const authority = Buffer.from(this.certificate.cert).toString('base64');
    const path = join(this.directory, 'kubeconfig');
    const content = {
      clusters: [{ name: 'mock', cluster: { server: this.url, 'certificate-authority-data': authority, ...cluster } }],
      users: [{ name: 'mock', user }],
      contexts: contexts.map((name) => ({ name, context: { cluster: 'mock', user: 'mock' } })),
      'current-context': contexts[0],
    };
    writeFileSync(path, JSON.stringify(content));
    return path;
  }

  /** Creates or replaces. A `silent` write reaches no watch. */
  put(given: MockObject, { silent = false } = {}) {
    const previous = this.objects.get(keyOf(given));
    const uid = previous?.metadata.uid ?? randomUUID();
    const object = this.publish(
      previous ? 'MODIFIED' : 'ADDED',
      { ...given, metadata: { ...given.metadata, uid } },
      silent,
    );
    this.objects.set(keyOf(object), object);
    return object;
  }

  delete(given: MockObject, { silent = false } = {}) {
    this.publish('DELETED', this.objects.get(keyOf(given))!, silent);
    this.objects.delete(keyOf(given));
  }

  /** From now on, a watch from an earlier version gets 410. */
  compact() {
    this.compactedAt = this.revision;
  }

  /** Returns the function that puts this state back, revision and all. */
  backUp() {
    const saved = structuredClone({ revision: this.revision, objects: this.objects, history: this.history });
    return () => {
      Object.assign(this, saved);
      this.cutConnections();
    };
  }

  rebuild() {
    Object.assign(this, { clusterUid: randomUUID(), revision: 1, objects: new Map(), history: [] });
    this.cutConnections();
  }

  cutConnections() {
    this.watches.clear();
    this.server.closeAllConnections();
  }

  async close() {
    this.server.close();
    this.cutConnections();
    await once(this.server, 'close');
    removeDirectory(this.directory);
  }

  private publish(type: string, given: MockObject, silent: boolean) {
    const object = { ...given, metadata: { ...given.metadata, resourceVersion: String(++this.revision) } };
    if (silent) return object;
    this.history.push({ type, object });
    for (const [response, request] of this.watches) sendEvent(response, request, type, object);
    return object;
  }

  private serve({ url, headers }: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams: query } = new URL(url!, 'https://mock');
    const [, apiVersion, namespace, plural] = ROUTE.exec(pathname) ?? [];
    const token = headers.authorization?.replace('Bearer ', '');
    const request = {
      kind: KIND_OF[plural],
      apiVersion,
      namespace,
      watch: query.has('watch'),
      query,
      token,
      at: Date.now(),
    };
    this.requests.push(request);
    if (!this.accepts(token)) return answer(response, 401);
    if (this.intercept(request, response)) return;
    if (pathname === '/api/v1/namespaces/kube-system')
      return answer(response, 200, { metadata: { uid: this.clusterUid } });
    if (!request.kind) return answer(response, 404);
    return request.watch ? this.watch(request, response) : this.list(request, response);
  }

  private list(request: MockRequest, response: ServerResponse) {
    const { items, resourceVersion } = this.snapshots.get(request.query.get('continue') ?? '') ?? {
      items: [...this.objects.values()].filter((object) => selects(request, object)),
      resourceVersion: String(this.revision),
    };
    const size = Math.min(this.pageSize, Number(request.query.get('limit')));
    const token = items.length > size ? randomUUID() : undefined;
    if (token) this.snapshots.set(token, { items: items.slice(size), resourceVersion });
    const page = items.slice(0, size).map((item) => ({ ...item, kind: undefined }));
    answer(response, 200, { metadata: { resourceVersion, continue: token }, items: page });
  }

  private watch(request: MockRequest, response: ServerResponse) {
    const from = Number(request.query.get('resourceVersion'));
    response.writeHead(200).flushHeaders();
    if (from < this.compactedAt) {
      return response.end(`${JSON.stringify({ type: 'ERROR', object: status(410, 'too old resource version') })}\n`);
    }
    for (const { type, object } of this.history) sendEvent(response, request, type, object);
    this.watches.set(response, request);
    const end = () => this.watches.delete(response) && response.end();
    const timer = setTimeout(end, Number(request.query.get('timeoutSeconds')) * 1000);
    response.on('close', () => (clearTimeout(timer), this.watches.delete(response)));
  }
}

const keyOf = ({ kind, metadata }: MockObject) => `${kind}/${metadata.namespace}/${metadata.name}`;

const selects = ({ kind, namespace, query }: MockRequest, object: MockObject) =>
  object.kind === kind &&
  (!namespace || object.metadata.namespace === namespace) &&
  !query.get('fieldSelector')?.split(',').includes(`metadata.namespace!=${object.metadata.namespace}`);

function sendEvent(response: ServerResponse, request: MockRequest, type: string, object: MockObject) {
  if (!selects(request, object)) return;
  if (Number(object.metadata.resourceVersion) <= Number(request.query.get('resourceVersion'))) return;
  response.write(`${JSON.stringify({ type, object: { apiVersion: request.apiVersion, ...object } })}\n`);
}
