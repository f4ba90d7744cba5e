import type { ClusterItem } from '#api/clusters/cluster.schema';
import { CLAIM } from '#domain/kubernetes/objects';
import { SECOND } from '#domain/time';
import { UserError } from '#platform/errors';

/**
 * Tells when the server's answers reflect all that was asked of the cluster before this process began: first the log
 * must be complete up to that moment, and then the fold must have passed the entries that the log had by then.
 */
export class Freshness {
  /** When this process began, by the server's clock, since this machine's may differ. */
  began: number | undefined;
  private neededSeq: number | undefined;

  constructor(private readonly namespace: string | undefined) {}

  /** `askedAfter` is how long the process had run when it asked. The answer is why the server is behind, if it is. */
  behind(cluster: ClusterItem, askedAfter: number): string | undefined {
    const { name, source, retiredAt, watermark, lagSeconds, headSeq, foldedSeq, coverage, lastError } = cluster;
    if (retiredAt !== null) throw new UserError(`Cluster ${name} is retired, so no change to it will be seen.`);
    const statement = coverage.findLast(
      ({ kind, namespace }) => kind === CLAIM && (namespace === null || namespace === this.namespace),
    );
    const isCovered =
      this.namespace === undefined ? cluster.kinds.includes(CLAIM) : (statement?.status ?? 'covered') === 'covered';
    if (watermark !== null && !isCovered) return 'the server is not recording these claims';
    if (watermark !== null && lagSeconds !== null) {
      this.began ??= Date.parse(watermark) + lagSeconds * SECOND - askedAfter;
    }
    const isLogged = source === 'import' || (watermark !== null && Date.parse(watermark) >= (this.began ?? Infinity));
    if (isLogged) this.neededSeq ??= headSeq;
    if (this.neededSeq === undefined) return lastError ?? 'the server has yet to confirm that it has seen the request';
    return foldedSeq < this.neededSeq ? "the server's worker has yet to read the latest changes" : undefined;
  }
}
