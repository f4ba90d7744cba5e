import type { EntityManager } from 'typeorm';
import type { Scope } from '#domain/access/scope';
import type { Anomaly } from '#domain/anomalies/anomaly';
import type { EventFact } from '#domain/fold/facts';
import { anomalyBelongs, eventBelongs, type Tenure } from '#domain/history/belonging';
import { claimMoments, sizePoints } from '#domain/history/claim-moments';
import { inOrder, type Moment } from '#domain/history/moment';
import { eventMoment, interruptionMoment, mergeInterruptions, refusalMoment } from '#domain/history/outside-moments';
import { classMoments, takeoverTime, volumeMoments } from '#domain/history/related-moments';
import type { Version } from '#domain/history/version';
import { claimKey, type Claim } from '#domain/kubernetes/claim';
import { ATTRIBUTES_CLASS, CLAIM, STORAGE_CLASS, VOLUME } from '#domain/kubernetes/objects';
import type { Volume } from '#domain/kubernetes/volume';
import { isChange, type ObjectEntry } from '#domain/log/entry';
import type { Operation } from '#domain/operations/operation';
import { earliest, isoOrNull, latest } from '#domain/time';
import { refusedRequests } from '#event-log/actors';
import { findCluster } from '#event-log/clusters';
import { entriesAt, readInterruptions, type VersionRange } from '#event-log/read';
import { withinScope } from '#read-model/queries/anomalies';
import type { ClaimName } from '#read-model/queries/claims';
import { classesNamed } from '#read-model/queries/classes';
import type { Period } from '#read-model/queries/filter';
import {
  anomaliesOf,
  claimsNamed,
  eventsAbout,
  operationsOf,
  podsOf,
  volumesNamed,
} from '#read-model/queries/one-claim';
import type { Stored } from '#read-model/queries/stored';
import { noSuchClaim } from '../claims/find-claim.js';
import { withActors } from '../history/actors.js';
import { toLifetime } from '../history/lifetime.js';
import { lastMomentBefore, readStretch } from '../history/read-versions.js';
import { LAST_TIME } from '../http/parameters.js';
import { attribute } from '../operations/attribute.js';
import { Allowance, TIMELINE_LIMITS } from './allowance.js';
import type { Timeline } from './timeline.schema.js';

const present = (names: (string | null | undefined)[]): string[] => [...new Set(names.flatMap((name) => name ?? []))];

const bornAt = (claim: Stored<Claim>): number => Math.min(claim.view.createdAt ?? Infinity, claim.firstSeenAt);

export async function readTimeline(
  manager: EntityManager,
  name: ClaimName,
  { uid, scope, ...period }: Period & { uid?: string; scope: Scope },
): Promise<Timeline> {
  const allowance = new Allowance();
  const claims = await allowance.take<Stored<Claim>>(
    TIMELINE_LIMITS.claims,
    ({ firstSeenAt }) => firstSeenAt,
    (limit) => claimsNamed(manager, name, { uid, until: period.until, limit }),
  );
  const [known] = claims.length > 0 ? claims : await claimsNamed(manager, name, { uid, limit: 1 });
  if (!known) throw noSuchClaim(name, uid);
  return new TimelineReader(manager, name, claims, period, allowance).read(scope);
}

/** Joins what the read model concluded of some claims of one name with the log's versions of all that they use. */
class TimelineReader {
  private readonly tenure: Tenure;
  /** The part of the period in which one of the claims was there. */
  private readonly life: Period;
  private readonly uids: string[];

  constructor(
    private readonly manager: EntityManager,
    private readonly name: ClaimName,
    private readonly claims: Stored<Claim>[],
    private readonly period: Period,
    private readonly allowance: Allowance,
  ) {
    const from = Math.min(...claims.map(bornAt), LAST_TIME);
    const to = Math.max(...claims.map(({ goneAt }) => goneAt ?? Infinity));
    this.tenure = { claims: claims.map(({ view }) => view), from, to };
    this.life = {
      since: latest(period.since, from),
      until: earliest(period.until, Number.isFinite(to) ? to + 1 : undefined),
    };
    this.uids = claims.map(({ view }) => view.uid);
  }

  async read(scope: Scope): Promise<Timeline> {
    const { manager, name, claims, period } = this;
    const operations = await this.allowance.take<Operation>(
      TIMELINE_LIMITS.operations,
      ({ startedAt }) => Date.parse(startedAt),
      async (limit) => (await operationsOf(manager, name.cluster, this.uids, { ...period, limit })).reverse(),
    );
    const toldSince = this.allowance.completeSince ?? 0;
    // A request that the fold has not reached yet would pass for one that began no operation.
    const beforeSeq = Math.max(0, ...claims.map(({ lastSeq }) => lastSeq)) + 1;
    const versions = await this.versions(this.uids, TIMELINE_LIMITS.versions, { ...period, beforeSeq });
    const volumeNames = present(claims.map(({ view }) => view.volumeName));
    const volumes = await volumesNamed(manager, name.cluster, volumeNames, { limit: TIMELINE_LIMITS.claims });
    const volumeVersions = await this.versions(
      volumes.map(({ view }) => view.uid),
      TIMELINE_LIMITS.related,
      period,
    );
    const changes = [
      ...claimMoments(
        versions.filter(({ entry }) => entry.observedAt >= toldSince),
        operations,
      ),
      ...volumeMoments(volumeVersions, this.tenure.claims),
      ...(await this.classChanges(operations)),
    ];
    const interruptions = await this.interruptions();
    return {
      ...name,
      watermark: isoOrNull((await findCluster(manager, name.cluster))?.watermark),
      incarnations: claims.map(toLifetime),
      operations: await attribute(manager, operations),
      anomalies: (await this.anomalies()).map((anomaly) => withinScope(anomaly, scope)),
      entries: inOrder([
        ...(await withActors(manager, name.cluster, changes, [...versions, ...volumeVersions])),
        ...(await this.events(volumes, volumeVersions)).map(eventMoment),
        ...(await this.refusals()),
        ...interruptions.map(interruptionMoment),
      ]),
      interruptions,
      sizes: sizePoints(await this.sizeEntries(versions, operations)),
      completeSince: isoOrNull(this.allowance.completeSince),
    };
  }

  private versions(uids: string[], most: number, range: VersionRange): Promise<Version[]> {
    return this.allowance.take<Version>(
      most,
      ({ entry }) => entry.observedAt,
      (limit) => readStretch(this.manager, this.name.cluster, uids, { ...range, newestFirst: true, limit }),
    );
  }

  /** Where versions were left out, those that show a claim's beginning and its operations' steps stand in for them. */
  private async sizeEntries(versions: Version[], operations: Operation[]): Promise<ObjectEntry[]> {
    const firstRead = versions[0]?.entry.seq ?? Infinity;
    const landmarks = [
      ...this.claims.flatMap(({ firstSeq, lastSeq }) => [firstSeq, lastSeq]),
      ...operations.flatMap(({ steps }) => [steps[0]?.seq ?? 0, steps.at(-1)?.seq ?? 0]),
      versions[0]?.previous?.seq ?? 0,
    ].filter((seq) => seq > 0 && seq < firstRead);
    const earlier = (await entriesAt(this.manager, this.name.cluster, landmarks))
      .filter(isChange)
      .filter(({ kind, observedAt }) => kind === CLAIM && observedAt < (this.period.until ?? Infinity));
    return [...earlier.sort((a, b) => a.seq - b.seq), ...versions.map(({ entry }) => entry)];
  }

  private async classChanges(operations: Operation[]): Promise<Moment[]> {
    const views = this.tenure.claims;
    const attributeNames = present([
      ...views.flatMap(({ wantedClass, currentClass }) => [wantedClass, currentClass]),
      ...operations.flatMap(({ kind, from, to }) => (kind === 'modify' ? [from, to] : [])),
    ]);
    const { manager, name } = this;
    const classes = [
      ...(await classesNamed(manager, name.cluster, STORAGE_CLASS, present(views.map((view) => view.storageClass)))),
      ...(await classesNamed(manager, name.cluster, ATTRIBUTES_CLASS, attributeNames)),
    ];
    // From before the period too, since a class that is created again is compared with the one before it.
    const uids = classes.map(({ view }) => view.uid);
    const versions = await this.versions(uids, TIMELINE_LIMITS.related, { until: this.life.until });
    return classMoments(versions, this.life.since ?? 0);
  }

  private async anomalies(): Promise<Anomaly[]> {
    const anomalies = await this.allowance.take<Anomaly>(
      TIMELINE_LIMITS.operations,
      ({ openedAt }) => Date.parse(openedAt),
      async (limit) => (await anomaliesOf(this.manager, this.name, { ...this.period, limit })).reverse(),
    );
    return anomalies.filter((anomaly) => anomalyBelongs(anomaly, this.tenure));
  }

  private async events(volumes: Stored<Volume>[], volumeVersions: Version[]): Promise<EventFact[]> {
    const { manager, name, life } = this;
    const pods = await podsOf(manager, name, { ...life, limit: TIMELINE_LIMITS.related });
    const about = [
      `${CLAIM}/${claimKey(name)}`,
      ...volumes.map(({ view }) => `${VOLUME}//${view.name}`),
      ...pods.map(({ view }) => `Pod/${claimKey(view)}`),
    ];
    const events = await this.allowance.take<EventFact>(
      TIMELINE_LIMITS.related,
      ({ observedAt }) => observedAt,
      (limit) => eventsAbout(manager, name.cluster, about, { ...this.period, limit }),
    );
    const takenOverAt = latest(...volumeVersions.map((version) => takeoverTime(version, this.tenure.claims)));
    const around = { volumes: volumes.map(({ view }) => view), pods: pods.map(({ view }) => view), takenOverAt };
    return events.filter((event) => eventBelongs(event, this.tenure, around));
  }

  private refusals(): Promise<Moment[]> {
    const { namespace, name, cluster } = this.name;
    const period = { since: this.life.since, until: lastMomentBefore(this.life.until) };
    return this.allowance.take<Moment>(
      TIMELINE_LIMITS.related,
      ({ at }) => Date.parse(at),
      async (limit) =>
        (await refusedRequests(this.manager, cluster, { kind: CLAIM, namespace, name }, { ...period, limit })).map(
          refusalMoment,
        ),
    );
  }

  private async interruptions(): Promise<Timeline['interruptions']> {
    const filter = { kinds: [CLAIM, VOLUME], namespace: this.name.namespace, ...this.life };
    const found = await this.allowance.take<Timeline['interruptions'][number]>(
      TIMELINE_LIMITS.related,
      ({ from }) => Date.parse(from),
      (limit) => readInterruptions(this.manager, this.name.cluster, { ...filter, limit }),
    );
    return mergeInterruptions(found);
  }
}
