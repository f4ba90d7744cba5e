import { SECOND } from '#domain/time';
import { drainInbox } from '#event-log/audit-inbox';
import { beginWatching, reportStatus, requireCluster } from '#event-log/clusters';
import { renewLease, type Lease } from '#event-log/leases';
import { KubeError } from '#kube/client/kube-error';
import { isSkipped, seesNoClaims } from '../streams/progress.js';
import { Stream } from '../streams/stream.js';
import { readClusterUid, type Target } from '../target.js';
import { Backoff, sleep, untilFirstEnds } from '../tasks.js';
import { LogWriter } from './log-writer.js';
import { Problems } from './problems.js';
import { startingCursors } from './starting-cursors.js';

const STALL = 5 * SECOND;
const NO_CLAIMS =
  'PersistentVolumeClaims may not be read. Grant get, list and watch on them, or name the namespaces in which they may with --namespace.';

type Status = 'connecting' | 'listing' | 'watching' | 'failing' | 'stopped';

/** Another cluster answers at the address. A new session records the replacement. */
export class ClusterChanged extends Error {}

/**
 * Records a cluster for as long as one lease lasts. A failure of the database ends it: the next session starts from
 * the stored cursors, so it does not matter whether the last commit arrived.
 */
export class Session {
  private readonly problems: Problems;
  private writer?: LogWriter;
  private streams: Stream[] = [];
  private reported?: string;

  constructor(
    private readonly target: Target,
    private readonly lease: Lease,
    /** Asked each second, with the time for which the cluster has been failing. */
    private readonly shouldHandOver: (failingFor: number) => Promise<boolean>,
  ) {
    this.problems = new Problems(target.logger);
  }

  /** Returns when the signal is aborted or another process should take over, with all that was read in the log. */
  async run(signal: AbortSignal): Promise<void> {
    try {
      await untilFirstEnds(signal, [
        (group) => this.record(group),
        (group) => this.keepLease(group),
        (group) => this.drainAuditInbox(group),
      ]);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await this.writer?.flush();
    }
    await this.report('stopped', null);
  }

  private async record(signal: AbortSignal): Promise<void> {
    const { target, lease, problems } = this;
    const { manager, connection, logger } = target;
    const { uid: pinned, watermark } = await requireCluster(manager, target.cluster);
    target.metrics.currentTo(target.cluster, watermark);
    const uid = await this.connect(pinned, signal);
    const { replaced } = await beginWatching(manager, lease, { uid, context: connection.context }, Date.now());
    if (replaced) logger.warn(`The cluster was replaced: the uid of kube-system is now ${uid}, not ${pinned}.`);
    logger.log(`Recording context ${connection.context}.`);

    const starts = await startingCursors(target, lease, { replaced, watermark });
    const writer = (this.writer = new LogWriter(
      target,
      lease,
      starts.map(({ cursor }) => cursor),
    ));
    const confirmIdentity = async (group: AbortSignal): Promise<void> => {
      const found = await readClusterUid(connection, uid ?? pinned, group);
      if (found !== null && found !== (uid ?? pinned)) throw new ClusterChanged();
    };
    const recording = { writer, problems, confirmIdentity };
    this.streams = starts.map(({ selection, cursor }) => new Stream(target, recording, selection, cursor));
    await untilFirstEnds(
      signal,
      this.streams.map((stream) => (group) => stream.run(group)),
    );
  }

  private async connect(pinned: string | null, signal: AbortSignal): Promise<string | null> {
    const { cluster, connection, metrics, options } = this.target;
    for (const backoff = new Backoff(); ;) {
      try {
        const uid = await readClusterUid(connection, pinned, signal);
        this.problems.clear('connection');
        return uid;
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        metrics.failed(cluster, error.failure);
        this.problems.report('connection', error.message);
        await sleep(Math.max(error.retryAfter, backoff.next(options.retryLimit)), signal);
      }
    }
  }

  private async keepLease(signal: AbortSignal): Promise<void> {
    for (;;) {
      const began = Date.now();
      if (await this.shouldHandOver(this.problems.duration)) return;
      await renewLease(this.target.manager, this.lease);
      await this.writer?.flush();
      await this.report(...this.status());
      await sleep(SECOND, signal);
      if (Date.now() - began > SECOND + STALL) {
        const reason = 'voltrail was held up: its database was slow, or its process was paused.';
        await this.writer?.write(this.streams.flatMap((stream) => stream.delay(began, reason)));
      }
    }
  }

  private async drainAuditInbox(signal: AbortSignal): Promise<never> {
    const { cluster, manager, metrics } = this.target;
    for (;;) {
      const { appended, more } = await drainInbox(manager, this.lease, Date.now());
      metrics.appended(cluster, appended);
      if (appended > 0) this.target.wakeFold();
      await sleep(more ? 0 : SECOND, signal);
    }
  }

  private status(): [Status, string | null] {
    const cursors = this.writer?.cursors;
    const problem = this.problems.first ?? (cursors && seesNoClaims(cursors) ? NO_CLAIMS : null);
    if (problem) return ['failing', problem];
    if (!cursors) return ['connecting', null];
    const listing = cursors.some((cursor) => cursor.resourceVersion === null && !isSkipped(cursor));
    return [listing ? 'listing' : 'watching', null];
  }

  private async report(status: Status, problem: string | null): Promise<void> {
    const summary = `${status}: ${problem}`;
    if (summary !== this.reported) await reportStatus(this.target.manager, this.lease, status, problem);
    this.reported = summary;
  }
}
