import type { RuleSettings } from '#domain/anomalies/settings';
import { Inspection } from '#domain/fold/inspection';
import { KINDS } from '#domain/kubernetes/objects';
import { objectDraft, statementDraft } from '#domain/log/drafts';
import { recordingWatermark, type EntryDraft } from '#domain/log/entry';
import { iso, parseDuration } from '#domain/time';

export const START = Date.parse('2026-03-01T00:00:00Z');
export const DRIVER = 'disk.csi.example.com';

/** A time in a scenario, such as `5m`, or `-2h` for before it began. */
export const at = (offset: string) =>
  START + (offset.startsWith('-') ? -parseDuration(offset.slice(1))! : parseDuration(offset)!);
export const stamp = (offset: string) => iso(at(offset));

const FIELDS = {
  request: { 'f:spec': { 'f:resources': { 'f:requests': { 'f:storage': {} } } } },
  wanted: { 'f:spec': { 'f:volumeAttributesClassName': {} } },
  capacity: { 'f:status': { 'f:capacity': { 'f:storage': {} } } },
  status: { 'f:status': { 'f:allocatedResourceStatuses': { 'f:storage': {} } } },
};

export const written = (field: keyof typeof FIELDS, manager: string, offset: string) => ({
  manager,
  time: stamp(offset),
  fieldsV1: FIELDS[field],
});

export const shown = (type: string, offset = '0', message?: string) => ({
  type,
  status: 'True',
  lastTransitionTime: stamp(offset),
  message,
});

export const rpc = (code: string, description = 'no') => `rpc error: code = ${code} desc = ${description}`;

const meta = (name: string, given, namespace?: string) => ({
  name,
  namespace,
  uid: given.uid ?? `uid-${name}`,
  resourceVersion: given.resourceVersion ?? '1',
  creationTimestamp: stamp(given.created ?? '-30d'),
  deletionTimestamp: given.deleting && stamp(given.deleting),
  annotations: given.annotations,
  labels: given.labels,
  finalizers: given.finalizers,
  managedFields: given.managedFields,
});

export function claim(given = {}) {
  const { name = 'data', phase = 'Bound', request = '1Gi', capacity = '1Gi', storageClass = 'fast' } = given;
  return {
    kind: 'PersistentVolumeClaim',
    metadata: meta(name, given, 'db'),
    spec: {
      resources: { requests: { storage: request } },
      storageClassName: storageClass,
      volumeName: phase === 'Pending' ? undefined : (given.volumeName ?? `pv-${name}`),
      volumeAttributesClassName: given.wanted,
    },
    status: {
      phase,
      capacity: phase === 'Bound' ? { storage: capacity } : undefined,
      allocatedResources: given.allocated && { storage: given.allocated },
      allocatedResourceStatuses: given.status && { storage: given.status },
      resizeStatus: given.resizeStatus,
      currentVolumeAttributesClassName: given.current,
      modifyVolumeStatus: given.modify && { status: given.modify[0], targetVolumeAttributesClassName: given.modify[1] },
      conditions: given.conditions?.map((one) => (typeof one === 'string' ? shown(one) : one)),
    },
  };
}

export function volume(given = {}) {
  const { claim: claimName = 'data', name = `pv-${claimName}`, capacity = '1Gi', policy = 'Delete' } = given;
  const inZone = (zone: string) => ({
    matchExpressions: [{ key: 'topology.kubernetes.io/zone', operator: 'In', values: [zone] }],
  });
  const annotations = { 'pv.kubernetes.io/provisioned-by': DRIVER };
  return {
    kind: 'PersistentVolume',
    metadata: meta(name, { annotations, ...given }),
    spec: {
      capacity: { storage: capacity },
      claimRef: { namespace: 'db', name: claimName, uid: given.claimUid ?? `uid-${claimName}` },
      persistentVolumeReclaimPolicy: policy,
      storageClassName: given.storageClass ?? 'fast',
      nodeAffinity: given.zones && { required: { nodeSelectorTerms: given.zones.map(inZone) } },
      ...(given.source ?? { csi: { driver: DRIVER, volumeHandle: given.handle ?? `vol-${name}` } }),
    },
    status: { phase: given.phase ?? 'Bound', message: given.message },
  };
}

export const storageClass = ({ name = 'fast', uid, created, ...fields } = {}) => ({
  kind: 'StorageClass',
  metadata: meta(name, { uid, created }),
  provisioner: DRIVER,
  allowVolumeExpansion: true,
  ...fields,
});

export const attributesClass = (name: string, given = {}) => ({
  kind: 'VolumeAttributesClass',
  metadata: meta(name, given),
  driverName: given.driver ?? DRIVER,
});

export function pod(given = {}) {
  const { name = 'app', claims = ['data'], phase = 'Running', node = 'node-1' } = given;
  return {
    kind: 'Pod',
    metadata: meta(name, given, 'db'),
    spec: {
      nodeName: node,
      schedulingGates: given.gates?.map((gate) => ({ name: gate })),
      volumes: claims.map((claimName) => ({
        name: `mount-${claimName}`,
        persistentVolumeClaim: { claimName, readOnly: given.readOnly },
      })),
    },
    status: { phase, containerStatuses: given.waiting && [{ state: { waiting: { reason: given.waiting } } }] },
  };
}

export const statefulSet = (given = {}) => ({
  kind: 'StatefulSet',
  metadata: meta('pg', given, 'db'),
  spec: {
    replicas: given.replicas ?? 3,
    volumeClaimTemplates: [
      { metadata: { name: 'data' }, spec: { resources: { requests: { storage: given.request ?? '1Gi' } } } },
    ],
  },
});

export function event(reason: string, message: string, given = {}) {
  const { on = claim(), first = '0', last = first, count = 1 } = given;
  const { name, namespace, uid } = on.metadata;
  return {
    kind: 'Event',
    metadata: meta(`${name}.${reason}.${message}`.slice(0, 150), {}, 'db'),
    involvedObject: { kind: on.kind, namespace, name, uid },
    type: reason.includes('Failed') ? 'Warning' : 'Normal',
    reason,
    message,
    count,
    firstTimestamp: stamp(first),
    lastTimestamp: stamp(last),
  };
}

/** What a watcher would have seen, built up moment by moment. */
export class Scenario {
  readonly drafts: EntryDraft[] = [];

  constructor(...present: object[]) {
    this.see('0', ...present);
  }

  see(offset: string, ...objects: object[]) {
    return this.add(offset, 'MODIFIED', objects);
  }

  lose(offset: string, ...objects: object[]) {
    return this.add(offset, 'DELETED', objects);
  }

  state(offset: string, type, body) {
    this.drafts.push(statementDraft(type, at(offset), body));
    return this;
  }

  until(offset: string, rules: RuleSettings = {}) {
    return inspect(this.drafts, at(offset), rules);
  }

  rulesAt(offset: string, rules: RuleSettings = {}) {
    return ruleNames(this.until(offset, rules));
  }

  private add(offset: string, type, objects) {
    for (const object of objects) {
      this.drafts.push(objectDraft({ observedAt: at(offset), type, origin: 'recording', object })!);
    }
    return this;
  }
}

export function inspect(drafts: EntryDraft[], now: number, rules: RuleSettings = {}, snapshot = false) {
  const inspection = new Inspection({ cluster: 'prod', context: 'prod', snapshot, rules });
  for (const [index, draft] of drafts.entries()) {
    if (draft.observedAt > now) break;
    inspection.add({ ...draft, seq: index + 1, watermark: snapshot ? null : recordingWatermark(draft.observedAt) });
  }
  return inspection.finish(now);
}

/** Judges objects as `check` judges a dump that was taken at the scenario's start. */
export function snapshot(...objects: { kind: string }[]) {
  const lacking = KINDS.filter((kind) => !objects.some((object) => object.kind === kind));
  const statements = lacking.map((kind) =>
    statementDraft('COVERAGE', START, { kind, namespace: null, status: 'unwatched' }),
  );
  return inspect([...statements, ...new Scenario(...objects).drafts], START, {}, true);
}

export const ruleNames = ({ anomalies }) => anomalies.map(({ rule }) => rule).sort();

export const outcomes = ({ operations }) => operations.map(({ from, to, outcome }) => `${from}>${to} ${outcome}`);
