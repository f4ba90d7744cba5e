import { readClaim } from '#domain/kubernetes/claim';
import { record, text } from '#domain/kubernetes/fields';
import { keep } from '#domain/kubernetes/keep';
import { identify } from '#domain/kubernetes/metadata';
import {
  ATTRIBUTES_CLASS,
  CLAIM,
  isKind,
  STORAGE_CLASS,
  VOLUME,
  type Kind,
  type KubeObject,
} from '#domain/kubernetes/objects';
import { readVolume } from '#domain/kubernetes/volume';
import type { ObjectDraft } from '#domain/log/entry';

interface Name {
  namespace?: string;
  name: string;
}

/** The objects of any number of manifests, each one once. */
export class Snapshot {
  /** Also those that it met only in objects which do not concern storage, such as pods without claims. */
  readonly kinds = new Set<Kind>();
  private readonly named = new Map<string, KubeObject>();
  private readonly nameless: KubeObject[] = [];

  get size(): number {
    return this.named.size + this.nameless.length;
  }

  add(object: KubeObject): void {
    if (isKind(object.kind)) this.kinds.add(object.kind);
    const kept = keep(object);
    if (!kept) return;
    if (!text(record(kept.metadata).name)) {
      this.nameless.push(kept);
      return;
    }
    const { kind, uid, resourceVersion } = identify(kept);
    const key = `${kind}/${uid}`;
    const known = this.named.get(key);
    // Of two dumps that overlap the newer counts, in whichever order they are given.
    if (known && Number(identify(known).resourceVersion) > Number(resourceVersion)) return;
    this.named.set(key, kept);
  }

  /** `unnamed` are the kinds of class with one that could be any, so that a name that is not among them may still exist. */
  finish(observedAt: number): { drafts: ObjectDraft[]; unnamed: Set<Kind> } {
    const objects = [...this.named.values()];
    const unnamed = new Set<Kind>();
    const counts = new Map<unknown, number>();
    for (const { kind } of this.nameless) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const christened = this.nameless.map((object, index) => {
      const kind = object.kind as Kind;
      const name = counts.get(kind) === 1 ? onlyAbsentName(kind, objects.concat(this.nameless)) : undefined;
      if (!name && (kind === STORAGE_CLASS || kind === ATTRIBUTES_CLASS)) unnamed.add(kind);
      return { ...object, metadata: { ...record(object.metadata), ...(name ?? { name: `UNNAMED${index + 1}` }) } };
    });
    const drafts = objects
      .concat(christened)
      .map((object): ObjectDraft => ({ observedAt, type: 'ADDED', origin: 'list', ...identify(object), object }));
    return { drafts, unnamed };
  }
}

/** An excerpt's one nameless volume is the one that its claim names, and likewise for a claim or a class. */
function onlyAbsentName(kind: Kind, objects: KubeObject[]): Name | undefined {
  const key = ({ namespace, name }: { namespace?: string | null; name: string }): string =>
    `${namespace ?? ''}/${name}`;
  const absent = new Map(objects.flatMap((object) => namesIn(object, kind)).map((name) => [key(name), name]));
  for (const object of objects) if (object.kind === kind) absent.delete(key(identify(object)));
  return absent.size === 1 ? [...absent.values()][0] : undefined;
}

function namesIn(object: KubeObject, kind: Kind): Name[] {
  if (object.kind === VOLUME && kind === CLAIM) {
    const { claimRef } = readVolume(object);
    return claimRef ? [{ namespace: claimRef.namespace, name: claimRef.name }] : [];
  }
  if (object.kind !== CLAIM) return [];
  const claim = readClaim(object);
  const names: Partial<Record<Kind, string>> = {
    [VOLUME]: claim.volumeName,
    [STORAGE_CLASS]: claim.storageClass,
    [ATTRIBUTES_CLASS]: claim.wantedClass,
  };
  const name = names[kind];
  return name === undefined ? [] : [{ name }];
}
