import type { EntityManager } from 'typeorm';
import { allows } from '#domain/access/scope';
import { KINDS } from '#domain/kubernetes/objects';
import { iso, isoOrNull, SECOND } from '#domain/time';
import { requireCluster } from '#event-log/clusters';
import type { Cluster } from '#event-log/entities';
import { readCoverage, readInterruptions } from '#event-log/read';
import { listProblems, type ClusterProgress } from '#read-model/queries/clusters';
import type { Filter } from '#read-model/queries/filter';
import type { ClusterItem } from './cluster.schema.js';

const MAX_LISTED = 50;

function statusOf(cluster: Cluster, watched: boolean): string {
  if (cluster.retiredAt !== null) return 'retired';
  if (cluster.source === 'import') return 'imported';
  return watched ? (cluster.status ?? 'connecting') : 'unwatched';
}

/** A watcher that never reached the cluster has said nothing of any kind, while a recording covers all unless it says. */
const coveredKinds = ({ source, watermark }: Cluster, coverage: ClusterItem['coverage']): ClusterItem['kinds'] =>
  KINDS.filter((kind) => {
    const statements = coverage.filter((statement) => statement.kind === kind);
    const general = statements.findLastIndex(({ namespace }) => namespace === null);
    if (general < 0 && (source === 'import' || watermark !== null)) return true;
    return statements.slice(Math.max(general, 0)).some(({ status }) => status === 'covered');
  });

export async function readCluster(
  manager: EntityManager,
  { name, checkpoint, watched }: ClusterProgress,
  { scope, namespace, since, until }: Filter,
  demo: boolean,
): Promise<ClusterItem> {
  const cluster = await requireCluster(manager, name);
  const seesAll = allows(scope, name, null);
  const isVisible = (about: { namespace: string | null }): boolean =>
    about.namespace === null || allows(scope, name, about.namespace);
  const coverage = (await readCoverage(manager, name))
    .filter(isVisible)
    .map(({ kind, namespace, status, since }) => ({ kind, namespace, status, since: iso(since) }));
  const interruptions = await readInterruptions(manager, name, { namespace, since, until, limit: MAX_LISTED });
  const problems = await listProblems(manager, name, scope, MAX_LISTED);
  const { headSeq, headHash, watermark } = cluster;
  const isLive = cluster.source === 'watch' && cluster.retiredAt === null;
  return {
    name,
    uid: cluster.uid,
    source: cluster.source,
    demo,
    status: statusOf(cluster, watched),
    // The watcher's words may name any namespace.
    lastError: seesAll ? cluster.lastError : cluster.lastError && 'The watcher reports an error; ask an administrator',
    watermark: isoOrNull(watermark),
    lagSeconds: isLive && watermark !== null ? Math.max(0, Date.now() - watermark) / SECOND : null,
    retiredAt: isoOrNull(cluster.retiredAt),
    headSeq,
    headHash,
    foldedSeq: checkpoint,
    kinds: coveredKinds(cluster, coverage),
    coverage,
    interruptions: interruptions.filter(isVisible),
    unreadableCount: problems[0]?.total ?? 0,
    unreadable: problems.map(({ seq, observedAt, subject, message }) => ({
      seq,
      observedAt: iso(observedAt),
      subject,
      message,
    })),
  };
}
