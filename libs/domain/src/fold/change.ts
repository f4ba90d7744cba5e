import { readClaim, type Claim } from '../kubernetes/claim.js';
import { readClass, type VolumeClass } from '../kubernetes/classes.js';
import { readEvent, type StorageEvent } from '../kubernetes/event.js';
import { ATTRIBUTES_CLASS, CLAIM, STORAGE_CLASS, VOLUME } from '../kubernetes/objects.js';
import { readPod, type Pod } from '../kubernetes/pod.js';
import { UnreadableObject } from '../kubernetes/quantity.js';
import { readStatefulSet, type StatefulSet } from '../kubernetes/stateful-set.js';
import { readVolume, type Volume } from '../kubernetes/volume.js';
import { isChange, type Entry, type ObjectEntry } from '../log/entry.js';

type Read =
  | { type: 'claim'; view: Claim }
  | { type: 'volume'; view: Volume }
  | { type: 'class'; view: VolumeClass }
  | { type: 'pod'; view: Pod }
  | { type: 'set'; view: StatefulSet }
  | { type: 'event'; view: StorageEvent }
  | { type: 'unreadable'; message: string };

/** An entry with its object read. Reading comes first, since it tells which state the entry needs. */
export type Change = (Read & { entry: ObjectEntry }) | { type: 'statement'; entry: Entry };

export function readChange(entry: Entry): Change {
  if (!isChange(entry)) return { type: 'statement', entry };
  try {
    const read = readObject(entry);
    checkNames(read);
    return Object.assign(read, { entry });
  } catch (error) {
    if (!(error instanceof UnreadableObject)) throw error;
    return { type: 'unreadable', message: error.message, entry };
  }
}

function readObject({ kind, object }: ObjectEntry): Read {
  switch (kind) {
    case CLAIM:
      return { type: 'claim', view: readClaim(object) };
    case VOLUME:
      return { type: 'volume', view: readVolume(object) };
    case STORAGE_CLASS:
    case ATTRIBUTES_CLASS:
      return { type: 'class', view: readClass(object) };
    case 'Pod':
      return { type: 'pod', view: readPod(object) };
    case 'StatefulSet':
      return { type: 'set', view: readStatefulSet(object) };
    case 'Event':
      return { type: 'event', view: readEvent(object) };
    default:
      throw new UnreadableObject('kind', 'is none that voltrail knows');
  }
}

// Kubernetes allows 253 characters, and an ephemeral volume's claim joins two names. A database index holds no more.
const MAX_NAME_BYTES = 600;

function checkNames(read: Read): void {
  for (const name of namesIn(read)) {
    if (name && name.length > MAX_NAME_BYTES / 3 && new TextEncoder().encode(name).length > MAX_NAME_BYTES) {
      throw new UnreadableObject('A name or uid', 'is longer than Kubernetes allows');
    }
  }
}

function namesIn(read: Read): (string | null | undefined)[] {
  if (read.type === 'unreadable') return [];
  if (read.type === 'event')
    return [read.view.uid, read.view.about.kind, read.view.about.namespace, read.view.about.name];
  const own = [read.view.uid, read.view.namespace, read.view.name];
  switch (read.type) {
    case 'claim':
      return [...own, read.view.volumeName, read.view.storageClass, read.view.provisioner, read.view.migratedTo];
    case 'volume':
      return [...own, read.view.storageClass, read.view.claimRef?.namespace, read.view.claimRef?.name];
    case 'pod':
      return [...own, ...read.view.claims.map(({ claim }) => claim)];
    case 'set':
      return [...own, ...read.view.templates.map(({ name }) => name)];
    case 'class':
      return own;
  }
}
