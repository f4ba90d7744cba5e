import { NotFoundException } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { anomalyBelongs } from '#domain/history/belonging';
import { namesClaim } from '#domain/history/related-moments';
import { claimKey, readClaim, type Claim } from '#domain/kubernetes/claim';
import { readClass, type VolumeClass } from '#domain/kubernetes/classes';
import { ATTRIBUTES_CLASS, STORAGE_CLASS } from '#domain/kubernetes/objects';
import { readPod } from '#domain/kubernetes/pod';
import { readVolume, type Volume } from '#domain/kubernetes/volume';
import { iso, isoOrNull } from '#domain/time';
import type { ClaimName, ClaimRow } from '#read-model/queries/claims';
import { classesNamed } from '#read-model/queries/classes';
import {
  anomaliesOf,
  claimsNamed,
  operationsOf,
  podsOf,
  statefulSetOf,
  volumesNamed,
  type Window,
} from '#read-model/queries/one-claim';
import type { Stored } from '#read-model/queries/stored';
import { toClass } from '../classes/class.schema.js';
import { toLifetime } from '../history/lifetime.js';
import { stateAt, type State } from '../history/read-versions.js';
import { LAST_TIME } from '../http/parameters.js';
import { toVolume } from '../volumes/volume.schema.js';
import { toClaim, type ClaimDetail } from './claim.schema.js';
import { noSuchClaim } from './find-claim.js';

const MAX_RELATED = 100;

/** What was there just after a time. The present is the end of time, so that no clock has a say in it. */
const moment = (at = LAST_TIME): Window => {
  const next = Math.min(at + 1, LAST_TIME);
  return { since: next, until: next, limit: MAX_RELATED };
};

async function claimAt(manager: EntityManager, name: ClaimName, uid?: string, at?: number): Promise<State<Claim>> {
  const [latest] = await claimsNamed(manager, name, { uid, limit: 1 });
  if (!latest) throw noSuchClaim(name, uid);
  const [stored] = at === undefined ? [latest] : await claimsNamed(manager, name, { ...moment(at), uid });
  const claim = stored && (await stateAt(manager, stored, readClaim, at));
  if (claim) return claim;
  const end = latest.goneAt === null ? 'now' : iso(latest.goneAt);
  throw new NotFoundException(
    `The log holds no version of ${claimKey(name)} for ${isoOrNull(at) ?? 'now'}. ` +
      `Its latest claim is on record from ${iso(latest.firstSeenAt)} until ${end}`,
  );
}

/** A volume that has since gone to another claim is shown as it was when this one ended. */
async function volumeAt(manager: EntityManager, claim: Stored<Claim>, at?: number): Promise<State<Volume> | undefined> {
  if (claim.view.volumeName === undefined) return undefined;
  const window = { until: moment(at).until, limit: MAX_RELATED };
  for (const stored of await volumesNamed(manager, claim.cluster, [claim.view.volumeName], window)) {
    for (const time of new Set([at, claim.goneAt ?? at])) {
      const volume = await stateAt(manager, stored, readVolume, time);
      if (volume && namesClaim(volume.view, claim.view)) return volume;
    }
  }
  return undefined;
}

async function classAt(
  manager: EntityManager,
  cluster: string,
  kind: string,
  name: string | undefined,
  at = Infinity,
): Promise<State<VolumeClass> | undefined> {
  const classes = await classesNamed(manager, cluster, kind, name === undefined ? [] : [name]);
  const stored = classes.findLast(({ firstSeenAt }) => firstSeenAt <= at);
  return stored && stateAt(manager, stored, readClass, at);
}

async function podsAt(manager: EntityManager, name: ClaimName, at?: number): Promise<ClaimDetail['pods']> {
  const pods: ClaimDetail['pods'] = [];
  for (const stored of await podsOf(manager, name, moment(at))) {
    const pod = at === undefined ? stored.view : (await stateAt(manager, stored, readPod, at))?.view;
    if (pod) pods.push({ name: pod.name, uid: pod.uid, node: pod.node ?? null, phase: pod.phase ?? null });
  }
  return pods;
}

async function activityAt(
  manager: EntityManager,
  name: ClaimName,
  claim: Stored<Claim>,
  at?: number,
): Promise<Pick<ClaimRow, 'openAnomalies' | 'runningOperations'>> {
  if (claim.goneAt !== null) return { openAnomalies: [], runningOperations: [] };
  const operations = await operationsOf(manager, name.cluster, [claim.view.uid], moment(at));
  return {
    openAnomalies: (await anomaliesOf(manager, name, moment(at))).filter((anomaly) =>
      anomalyBelongs(anomaly, { claims: [claim.view], from: 0, to: Infinity }),
    ),
    runningOperations: operations.map((operation) => ({
      ...operation,
      steps: operation.steps.filter((step) => Date.parse(step.at) <= (at ?? Infinity)),
    })),
  };
}

/** The claim and what it uses, now or at a time. Of a name that was used twice, the later claim unless `uid` says. */
export async function readClaimDetail(
  manager: EntityManager,
  name: ClaimName,
  { uid, at }: { uid?: string; at?: number },
): Promise<ClaimDetail> {
  const claim = await claimAt(manager, name, uid, at);
  const { storageClass, wantedClass, currentClass } = claim.view;
  const volume = await volumeAt(manager, claim, at);
  const volumeClass = await classAt(manager, name.cluster, STORAGE_CLASS, storageClass, at);
  const attributes = await classAt(manager, name.cluster, ATTRIBUTES_CLASS, wantedClass ?? currentClass, at);
  const statefulSet = await statefulSetOf(manager, claim, claim.goneAt === null ? moment(at) : {});
  const incarnations = await claimsNamed(manager, name, { limit: MAX_RELATED });
  const row = { claim, volume: volume?.view ?? null, volumeClass: volumeClass?.view ?? null, statefulSet };
  return {
    ...toClaim({ ...row, ...(await activityAt(manager, name, claim, at)) }),
    at: isoOrNull(at),
    object: claim.object,
    volume: volume ? { ...toVolume({ ...row, volume }), object: volume.object } : null,
    class: volumeClass ? { ...toClass(volumeClass), object: volumeClass.object } : null,
    attributesClass: attributes ? { ...toClass(attributes), object: attributes.object } : null,
    pods: claim.goneAt === null ? await podsAt(manager, name, at) : [],
    incarnations: incarnations.reverse().map(toLifetime),
  };
}
