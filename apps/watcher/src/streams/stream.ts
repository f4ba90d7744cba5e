import { objectDraft, statementDraft } from '#domain/log/drafts';
import type { Coverage, EntryDraft, Interruption } from '#domain/log/entry';
import { iso, latest, MINUTE, SECOND } from '#domain/time';
import { Collection, type Selection, type WatchEvent } from '#kube/client/collection';
import { KubeError } from '#kube/client/kube-error';
import { coverageOf } from '#kube/client/snapshot';
import type { LogWriter } from '../recording/log-writer.js';
import type { Problems } from '../recording/problems.js';
import type { Target } from '../target.js';
import { Backoff, sleep, untilFirstEnds } from '../tasks.js';
import { CatchUp } from './catch-up.js';
import { Comparison } from './comparison.js';
import { differences } from './differences.js';
import { isOlder, streamKey, type Progress, type StreamCursor } from './progress.js';

/** An API server that is starting answers 403 and 404 for a moment. */
const REFUSAL_PATIENCE = 10 * SECOND;
const LEAST_WATCH_INTERVAL = 200;
const NOT_WATCHING = 'voltrail was not watching.';

export interface Recording {
  writer: LogWriter;
  problems: Problems;
  /** Throws if another cluster now answers at the address. */
  confirmIdentity(signal: AbortSignal): Promise<void>;
}

/** The cursor is of no more use, and only a list can tell how things stand. */
class VersionsLost extends Error {
  constructor(
    reason: string,
    readonly since?: number | null,
  ) {
    super(reason);
  }
}

/** Records one kind in one namespace or in all: a list, then watch after watch. */
export class Stream {
  private readonly collection: Collection;
  private readonly comparison: Comparison;
  private readonly backoff = new Backoff();
  /** Why the stream is not being watched, until the log has been told. */
  private gap?: string = NOT_WATCHING;
  private refusedSince?: number;

  constructor(
    private readonly target: Target,
    private readonly recording: Recording,
    private readonly selection: Selection,
    private cursor: StreamCursor,
  ) {
    this.collection = new Collection(target.connection, selection);
    this.comparison = new Comparison(target, {
      progress: () => this.cursor.state,
      flush: () => recording.writer.flush(),
      differences: (signal) => differences(target, this.collection, signal),
      agreed: (comparedAt) => this.write([], { comparedAt }),
    });
  }

  /** Outlasts every failure of the cluster, but none of the database. */
  async run(signal: AbortSignal): Promise<never> {
    for (;;) {
      try {
        if (this.cursor.resourceVersion === null) await this.list(signal);
        else await this.confirmCursor(signal);
        await untilFirstEnds(signal, [(group) => this.follow(group), (group) => this.compare(group)]);
      } catch (error) {
        await sleep(await this.recover(error), signal);
      }
    }
  }

  /** The entry for a time in which this process could not keep up. */
  delay(from: number, reason: string): EntryDraft[] {
    return this.gap ? [] : [this.interruption('delayed', from, reason)];
  }

  private async list(signal: AbortSignal): Promise<void> {
    const { coverage, currentTo, comparedAt } = this.cursor.state;
    if (coverage === 'forbidden') await this.tryWatching(signal);
    await this.recording.writer.flush();
    const startedAt = Date.now();
    let version: string | undefined;
    for await (const { drafts, resourceVersion } of differences(this.target, this.collection, signal)) {
      if (version === undefined) {
        await this.recording.confirmIdentity(signal);
        const from = currentTo ?? comparedAt;
        const lossy = from === null ? [] : [this.interruption('lossy', from, this.gap ?? NOT_WATCHING)];
        await this.write(lossy, { comparedAt: startedAt });
      }
      version = resourceVersion;
      await this.write(drafts);
    }
    await this.write(this.cover('covered'), { coverage: 'covered', currentTo: startedAt }, version);
    this.gap = undefined;
    this.recording.problems.clear(streamKey(this.selection));
  }

  /** A role may allow listing but not watching, and a kind that cannot be followed is not covered. */
  private async tryWatching(signal: AbortSignal): Promise<void> {
    const events = await this.collection.watch(await this.collection.currentVersion(signal), 1, signal);
    while (!(await events.next()).done);
  }

  /** A watch from a version that the server has not reached yet would stay silent, and look healthy. */
  private async confirmCursor(signal: AbortSignal): Promise<void> {
    const current = await this.collection.currentVersion(signal);
    await this.recording.confirmIdentity(signal);
    const known = this.cursor.resourceVersion ?? '';
    if (isOlder(current, known)) {
      throw new VersionsLost(`The resourceVersion went back from ${known} to ${current}: etcd was restored.`);
    }
    if (this.gap) this.comparison.hasten();
  }

  private async follow(signal: AbortSignal): Promise<never> {
    const catchUp = new CatchUp(this.collection);
    // The first watches are short, so that the watermark soon makes up for lost time.
    for (let seconds = 1; ; seconds = Math.min(2 * seconds, this.target.options.watchSeconds)) {
      const startedAt = Date.now();
      const watch = await this.collection.watch(this.cursor.resourceVersion ?? '', seconds, signal);
      catchUp.opened(startedAt, signal);
      for await (const events of watch) await this.receive(events, catchUp.afterEvents(events));
      await this.receive([], catchUp.afterEnd());

      // A server that shuts down ends its watches early but cleanly, and anything may have happened during a stall.
      const overrun = Date.now() - startedAt - seconds * SECOND;
      if (overrun < -LEAST_WATCH_INTERVAL || overrun > 2 * SECOND) {
        await sleep(startedAt + LEAST_WATCH_INTERVAL - Date.now(), signal);
        await this.confirmCursor(signal);
      }
    }
  }

  private receive(events: WatchEvent[], provenTo?: number): Promise<void> {
    const observedAt = Date.now();
    const { currentTo, heardAt } = this.cursor.state;
    const drafts = events.flatMap(({ type, object }) =>
      type === 'BOOKMARK'
        ? []
        : (objectDraft({ observedAt, type, origin: 'watch', object }, this.selection.kind) ?? []),
    );
    this.comparison.noteDelivered(drafts);
    const from = latest(currentTo, heardAt) ?? observedAt;
    const resumed = this.gap ? [this.interruption('delayed', from, this.gap)] : [];
    this.gap = this.refusedSince = undefined;
    this.backoff.reset();
    this.recording.problems.clear(streamKey(this.selection));
    const progress = { currentTo: latest(currentTo, provenTo) ?? null, heardAt: observedAt };
    return this.write([...resumed, ...drafts], progress, events.at(-1)?.resourceVersion);
  }

  private async compare(signal: AbortSignal): Promise<never> {
    const missed = await this.comparison.untilDifferent(signal);
    const reason = `A fresh list differed from the log in ${missed} ${missed === 1 ? 'object' : 'objects'}.`;
    throw new VersionsLost(reason, this.cursor.state.comparedAt);
  }

  /** Returns how long to wait before the next attempt. */
  private async recover(error: unknown): Promise<number> {
    const { cluster, metrics, logger, options } = this.target;
    if (error instanceof VersionsLost) return this.dropCursor(error.message, error.since);
    if (!(error instanceof KubeError)) throw error;
    const { failure, message, retryAfter } = error;
    if (failure === 'expired') return this.dropCursor(message);

    const refused = failure === 'forbidden' || failure === 'missing';
    this.refusedSince = refused ? (this.refusedSince ?? Date.now()) : undefined;
    const { coverage } = this.cursor.state;
    if (refused && (coverage !== 'covered' || Date.now() - (this.refusedSince ?? 0) >= REFUSAL_PATIENCE)) {
      if (coverage !== failure) {
        logger[failure === 'missing' ? 'log' : 'warn'](`Not recording ${streamKey(this.selection)}: ${message}`);
        await this.write(this.cover(failure), { coverage: failure }, null);
      }
      this.gap = message;
      this.recording.problems.clear(streamKey(this.selection));
      return this.backoff.next(Math.min(MINUTE, 4 * options.retryLimit));
    }

    metrics.failed(cluster, failure);
    this.recording.problems.report(streamKey(this.selection), message);
    // The same line would come again from the same cursor.
    if (failure === 'bad-event') return this.dropCursor(message);
    this.gap ??= message;
    return Math.max(retryAfter, this.backoff.next(options.retryLimit));
  }

  private async dropCursor(reason: string, since?: number | null): Promise<number> {
    this.target.logger.warn(`Listing ${streamKey(this.selection)} anew, and versions may be missing. ${reason}`);
    this.gap = reason;
    await this.write([], { currentTo: since ?? this.cursor.state.currentTo }, null);
    return this.backoff.next(this.target.options.retryLimit);
  }

  private cover(status: Coverage['status']): EntryDraft[] {
    if (status === this.cursor.state.coverage) return [];
    return coverageOf(this.selection, status).map((coverage) => statementDraft('COVERAGE', Date.now(), coverage));
  }

  private interruption(mode: Interruption['mode'], from: number, reason: string): EntryDraft {
    const { kind, namespace } = this.selection;
    const now = Date.now();
    return statementDraft('INTERRUPTION', now, {
      kind,
      namespace,
      mode,
      from: iso(Math.min(from, now)),
      to: iso(now),
      reason,
    });
  }

  private write(
    drafts: EntryDraft[],
    progress: Partial<Progress> = {},
    resourceVersion = this.cursor.resourceVersion,
  ): Promise<void> {
    this.cursor = { ...this.cursor, resourceVersion, state: { ...this.cursor.state, ...progress } };
    return this.recording.writer.write(drafts, this.cursor);
  }
}
