import type { EntityManager } from 'typeorm';
import type { AnomalyFact, EventFact, Facts, Problem, Tracked } from '#domain/fold/facts';
import type { Claim } from '#domain/kubernetes/claim';
import type { VolumeClass } from '#domain/kubernetes/classes';
import type { Metadata } from '#domain/kubernetes/metadata';
import { VOLUME } from '#domain/kubernetes/objects';
import type { Pod } from '#domain/kubernetes/pod';
import { claimFamily, templateFamily, type StatefulSet } from '#domain/kubernetes/stateful-set';
import { shortDiskId, type Volume } from '#domain/kubernetes/volume';
import type { Operation } from '#domain/operations/operation';
import type { Generation } from './generations.js';
import { upserter, type Columns } from './upsert.js';

const parseTime = (time: string | null): number | null => (time === null ? null : Date.parse(time));

const tracked = <View extends Metadata>(): Columns<Tracked<View>> => ({
  uid: ['text', ({ view }) => view.uid],
  name: ['text', ({ view }) => view.name],
  view: ['json', ({ view }) => JSON.stringify(view)],
  first_seq: ['bigint', ({ firstSeq }) => firstSeq],
  first_seen_at: ['time', ({ firstSeenAt }) => firstSeenAt],
  last_seq: ['bigint', ({ lastSeq }) => lastSeq],
  last_seen_at: ['time', ({ lastSeenAt }) => lastSeenAt],
  gone_at: ['time', ({ goneAt }) => goneAt],
  ending: ['text', ({ ending }) => ending],
});

const writeClaims = upserter<Tracked<Claim>>('claims', 'uid', {
  ...tracked(),
  namespace: ['text', ({ view }) => view.namespace],
  labels: ['jsonb', ({ view }) => JSON.stringify(view.labels)],
  storage_class: ['text', ({ view }) => view.storageClass],
  volume_name: ['text', ({ view }) => view.volumeName],
  family: ['text', ({ view }) => claimFamily(view.name)],
  phase: ['text', ({ view }) => view.phase],
});

const writeVolumes = upserter<Tracked<Volume>>('volumes', 'uid', {
  ...tracked(),
  claim_namespace: ['text', ({ view }) => view.claimRef?.namespace],
  claim_name: ['text', ({ view }) => view.claimRef?.name],
  claim_uid: ['text', ({ view }) => view.claimRef?.uid],
  storage_class: ['text', ({ view }) => view.storageClass],
  driver: ['text', ({ view }) => view.driver],
  disk_id: ['text', ({ view }) => view.diskId],
  short_disk_id: ['text', ({ view }) => view.diskId && shortDiskId(view.diskId)],
  phase: ['text', ({ view }) => view.phase],
});

const writeClasses = upserter<Tracked<VolumeClass>>('classes', 'uid', {
  ...tracked(),
  kind: ['text', ({ view }) => view.kind],
});

const writeStatefulSets = upserter<Tracked<StatefulSet>>('stateful_sets', 'uid', {
  ...tracked(),
  namespace: ['text', ({ view }) => view.namespace],
  families: ['jsonb', ({ view }) => JSON.stringify(view.templates.map((template) => templateFamily(view, template)))],
});

const writePods = upserter<Tracked<Pod>>('pods', 'uid', {
  ...tracked(),
  namespace: ['text', ({ view }) => view.namespace],
  claims: ['jsonb', ({ view }) => JSON.stringify(view.claims.map(({ claim }) => claim))],
});

const writeEvents = upserter<EventFact>('events', 'uid', {
  uid: ['text', ({ event }) => event.uid],
  about: [
    'text',
    ({ event: { about, volumeName } }) =>
      volumeName === undefined ? `${about.kind}/${about.namespace ?? ''}/${about.name}` : `${VOLUME}//${volumeName}`,
  ],
  view: ['json', ({ event }) => JSON.stringify(event)],
  seq: ['bigint', ({ seq }) => seq],
  observed_at: ['time', ({ observedAt }) => observedAt],
});

const writeOperations = upserter<Operation>('operations', 'id', {
  id: ['text', ({ id }) => id],
  namespace: ['text', ({ claim }) => claim.slice(0, claim.indexOf('/'))],
  name: ['text', ({ claim }) => claim.slice(claim.indexOf('/') + 1)],
  claim_uid: ['text', ({ claimUid }) => claimUid],
  kind: ['text', ({ kind }) => kind],
  outcome: ['text', ({ outcome }) => outcome],
  storage_class: ['text', ({ storageClass }) => storageClass],
  driver: ['text', ({ driver }) => driver],
  started_at: ['time', ({ startedAt }) => parseTime(startedAt)],
  start_inferred: ['boolean', ({ startInferred }) => startInferred],
  ended_at: ['time', ({ endedAt }) => parseTime(endedAt)],
  body: ['json', (operation) => JSON.stringify(operation)],
});

const writeAnomalies = upserter<AnomalyFact>('anomalies', 'id', {
  id: ['text', ({ anomaly }) => anomaly.id],
  namespace: ['text', ({ namespace }) => namespace],
  subject_kind: ['text', ({ anomaly }) => anomaly.subject.kind],
  subject_name: ['text', ({ anomaly }) => anomaly.subject.name],
  subject_uid: ['text', ({ anomaly }) => anomaly.subject.uid],
  claim_uid: ['text', ({ claimUid }) => claimUid],
  claims: ['jsonb', ({ anomaly }) => JSON.stringify(anomaly.claims)],
  labels: ['jsonb', ({ labels }) => JSON.stringify(labels)],
  storage_class: ['text', ({ storageClass }) => storageClass],
  driver: ['text', ({ anomaly }) => anomaly.driver],
  rule: ['text', ({ anomaly }) => anomaly.rule],
  severity: ['text', ({ anomaly }) => anomaly.severity],
  opened_at: ['time', ({ anomaly }) => parseTime(anomaly.openedAt)],
  resolved_at: ['time', ({ anomaly }) => parseTime(anomaly.resolvedAt)],
  body: ['json', ({ anomaly }) => JSON.stringify(anomaly)],
});

const writeProblems = upserter<Problem>('problems', 'seq', {
  seq: ['bigint', ({ seq }) => seq],
  observed_at: ['time', ({ observedAt }) => observedAt],
  kind: ['text', ({ subject }) => subject.kind],
  namespace: ['text', ({ subject }) => subject.namespace],
  name: ['text', ({ subject }) => subject.name],
  uid: ['text', ({ subject }) => subject.uid],
  message: ['text', ({ message }) => message],
});

export async function writeFacts(manager: EntityManager, generation: Generation, facts: Facts): Promise<void> {
  await writeClaims(manager, generation, [...facts.claims.values()]);
  await writeVolumes(manager, generation, [...facts.volumes.values()]);
  await writeClasses(manager, generation, [...facts.classes.values()]);
  await writeStatefulSets(manager, generation, [...facts.statefulSets.values()]);
  await writePods(manager, generation, [...facts.pods.values()]);
  await writeEvents(manager, generation, [...facts.events.values()]);
  await writeOperations(manager, generation, [...facts.operations.values()]);
  await writeAnomalies(manager, generation, [...facts.anomalies.values()]);
  await writeProblems(manager, generation, facts.problems);
}
