import type { ClusterItem } from '#api/clusters/cluster.schema';
import { clusterNameOf } from '#domain/log/cluster-name';
import { formatDuration, MINUTE, SECOND } from '#domain/time';
import { KubeError } from '#kube/client/kube-error';
import { resolveContext, type KubeContext } from '#kube/client/kubeconfig';
import { UserError } from '#platform/errors';
import type { Format } from '../terminal/options.js';
import { remark } from '../terminal/output.js';
import { harmless } from '../terminal/text.js';
import { Client, type Query } from './client.js';

export interface RemoteOptions {
  server: string;
  output: Format;
  cluster?: string;
  context?: string;
  namespace?: string;
  allNamespaces?: boolean;
}

export interface PeriodOptions {
  since?: string;
  until?: string;
}

export interface ListOptions extends RemoteOptions, PeriodOptions {
  selector?: string;
  statefulset?: string;
  storageClass?: string;
}

/** A healthy watcher's watermark trails by up to a minute. */
const WORRYING_LAG = 3 * MINUTE;

/** A server, and where on it the flags and the kubeconfig point. */
export class Session {
  private constructor(
    readonly client: Client,
    readonly clusters: ClusterItem[],
    /** Undefined stands for all, here and in `namespace`. */
    readonly cluster: string | undefined,
    readonly namespace: string | undefined,
    private readonly context: KubeContext | undefined,
  ) {}

  static async open(options: RemoteOptions, signal?: AbortSignal): Promise<Session> {
    const client = new Client(options.server, process.env.VOLTRAIL_API_TOKEN?.trim(), signal);
    const context = readContext(options.context);
    const cluster = options.cluster ?? (options.context && clusterNameOf(options.context));
    const clusters = await client.list<ClusterItem>('v1/clusters');
    if (cluster !== undefined && !clusters.some(({ name }) => name === cluster)) {
      throw new UserError(`The server has no cluster ${harmless(cluster)}. Give --cluster ${choices(clusters)}.`);
    }
    // A context's namespace says nothing about recordings or sample data.
    const usual = clusters.some(({ source }) => source === 'watch') ? context?.namespace : undefined;
    const namespace = options.allNamespaces ? undefined : (options.namespace ?? usual);
    return new Session(client, clusters, cluster, namespace, context);
  }

  /** For a command that must not guess: the cluster that is named, the only one, or the one that kubectl would use. */
  oneCluster(): string {
    const active = this.clusters.filter(({ retiredAt }) => retiredAt === null);
    const current = this.context && clusterNameOf(this.context.name);
    const name = this.cluster ?? (active.length === 1 ? active[0] : active.find(({ name }) => name === current))?.name;
    if (name === undefined) throw new UserError(`Say which cluster: give --cluster ${choices(active)}.`);
    return name;
  }

  /** The filters that all of the API's lists share. The server checks them, and names the one at fault. */
  filters({ selector, statefulset, storageClass, since, until }: ListOptions): Query {
    const { cluster, namespace } = this;
    return { cluster, namespace, labelSelector: selector, statefulSet: statefulset, storageClass, since, until };
  }

  get spansClusters(): boolean {
    return this.cluster === undefined && this.clusters.length > 1;
  }

  /** Where a list was taken from, for the message that it is empty. */
  get place(): string {
    const namespace = this.namespace === undefined ? 'any namespace' : `namespace ${this.namespace}`;
    return this.cluster === undefined ? namespace : `${namespace} of cluster ${this.cluster}`;
  }

  /** An answer about a cluster that nobody hears looks as good as any other, so say it. */
  warnIfUnheard(cluster = this.cluster): void {
    if (this.clusters.length === 0) remark('Warning: the server has recorded no cluster yet.');
    for (const { name, source, retiredAt, lagSeconds, lastError } of this.clusters) {
      const lag = (lagSeconds ?? Infinity) * SECOND;
      if (name !== (cluster ?? name) || source !== 'watch' || retiredAt !== null || lag < WORRYING_LAG) continue;
      const silence = lagSeconds === null ? 'is not fully known yet' : `has not been heard for ${formatDuration(lag)}`;
      remark(`Warning: cluster ${name} ${silence}, so this may be out of date. ${lastError ?? ''}`.trim());
    }
  }
}

const choices = (clusters: ClusterItem[]): string =>
  clusters.length === 0
    ? 'once the server has recorded one'
    : `with one of: ${clusters.map(({ name }) => name).join(', ')}`;

/** A kubeconfig only lends defaults here, so it need not exist or work unless a context is asked for. */
function readContext(wanted: string | undefined): KubeContext | undefined {
  try {
    return resolveContext(undefined, wanted);
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    if (wanted === undefined) return undefined;
    throw new UserError(`${error.message} Or name the cluster with --cluster.`);
  }
}
