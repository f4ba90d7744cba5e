import { readClaim, type Claim } from '../kubernetes/claim.js';
import { bytesOf, exceeds, sameSize } from '../kubernetes/quantity.js';
import type { ObjectEntry } from '../log/entry.js';
import type { Operation, OperationKind } from '../operations/operation.js';
import { iso } from '../time.js';
import { describeChanges, describeLife } from './describe.js';
import { versionMoment, type Moment } from './moment.js';
import { changesOf, viewOf, type Version } from './version.js';

// A claim's other fields move with its operations, whose steps tell them better.
const MILESTONES = ['status.phase', 'spec.volumeName', 'spec.storageClassName', 'metadata.deletionTimestamp'];

const REQUEST_PATHS: Record<OperationKind, string> = {
  resize: 'spec.resources.requests.storage',
  modify: 'spec.volumeAttributesClassName',
};

function describeSizeRequest(before: Claim, { request, capacity }: Claim): string | undefined {
  if (request === undefined || (before.request !== undefined && sameSize(before.request, request))) return undefined;
  const met = capacity !== undefined && !exceeds(request, capacity);
  return `Size ${request} requested${met ? `, which the capacity of ${capacity} already meets` : ''}`;
}

function describeClassRequest(before: Claim, { wantedClass, currentClass }: Claim): string | undefined {
  if (wantedClass === before.wantedClass) return undefined;
  if (wantedClass === undefined) return `The request for attributes class ${before.wantedClass} was taken back`;
  return `Attributes class ${wantedClass} requested${wantedClass === currentClass ? ', which is the current one' : ''}`;
}

/** The claim's beginning, binding and end, and the requests that began none of these operations. */
export function claimMoments(versions: readonly Version[], operations: readonly Operation[]): Moment[] {
  const starts = new Set(operations.map(({ kind, steps }) => `${kind} ${steps[0]?.seq}`));
  return versions.flatMap((version) => {
    const changes = changesOf(version);
    const milestones = changes.filter(({ path }) => MILESTONES.includes(path));
    const summary =
      describeLife('Claim', version) ?? (milestones.length > 0 && `Claim: ${describeChanges(milestones)}`);
    const moments = summary ? [versionMoment('claim-change', version, summary, milestones)] : [];

    for (const [kind, describe] of [
      ['resize', describeSizeRequest],
      ['modify', describeClassRequest],
    ] as const) {
      const asked = changes.filter(({ path }) => path === REQUEST_PATHS[kind]);
      if (asked.length === 0 || starts.has(`${kind} ${version.entry.seq}`)) continue;
      const [before, after] = [viewOf(readClaim, version.previous), viewOf(readClaim, version.entry)];
      const request = before && after && describe(before, after);
      if (request) moments.push(versionMoment('request', version, request, asked));
    }
    return moments;
  });
}

export interface SizePoint {
  at: string;
  uid: string;
  request: string | null;
  capacity: string | null;
  requestBytes: number | null;
  capacityBytes: number | null;
}

export const bytesOrNull = (size: string | undefined): number | null =>
  size === undefined ? null : Number(bytesOf(size));

/** A point wherever request or capacity moved. Each holds until the next, and a deletion has neither. */
export function sizePoints(entries: readonly ObjectEntry[]): SizePoint[] {
  const points: SizePoint[] = [];
  const latest = new Map<string, SizePoint>();
  for (const entry of entries) {
    const claim: Partial<Claim> | undefined = entry.type === 'DELETED' ? {} : viewOf(readClaim, entry);
    if (!claim) continue;
    const point = {
      at: iso(entry.observedAt),
      uid: entry.uid,
      request: claim.request ?? null,
      capacity: claim.capacity ?? null,
      requestBytes: bytesOrNull(claim.request),
      capacityBytes: bytesOrNull(claim.capacity),
    };
    const before = latest.get(entry.uid);
    if (before?.requestBytes === point.requestBytes && before.capacityBytes === point.capacityBytes) continue;
    latest.set(entry.uid, point);
    points.push(point);
  }
  return points;
}
