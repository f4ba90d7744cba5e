import { graceOf } from '../anomalies/settings.js';
import { RULES } from '../anomalies/catalogue.js';
import type { Claim } from '../kubernetes/claim.js';
import { writerOf } from '../kubernetes/managed-fields.js';
import { advanceHistory, closeHistory } from '../operations/advance.js';
import { openOperation } from '../operations/history.js';
import { OPERATION_KINDS, type OperationKind } from '../operations/operation.js';
import { bucketOf, noteProgress } from '../operations/pace.js';
import { DIALECTS } from '../operations/reading.js';
import { clusterTimeOf, newestWrite, writtenAt, type Version } from '../operations/version.js';
import { latest } from '../time.js';
import { claimSlotKey, familyKeyOf, paceKey, podKey, setKey, volumeKey } from './keys.js';
import { alive, type ClaimSlot } from './slots.js';
import { notePhases, previousOf, track, type Turn } from './turn.js';

const MAX_CLAIMS_OF_VOLUME = 4;

export function foldClaim(turn: Turn, claim: Claim): void {
  const { entry, facts, settings } = turn;
  const key = claimSlotKey(claim.namespace, claim.name);
  const slot = turn.touch(key);
  const occupant = alive(slot);
  const previous = previousOf(slot, claim);
  const deleted = entry.type === 'DELETED';
  if (deleted || !previous || outline(previous) !== outline(claim)) {
    for (const name of [slot.tracked?.view.volumeName, claim.volumeName]) if (name) turn.touch(volumeKey(name));
    for (const user of slot.users) turn.touch(podKey(claim.namespace, user.name));
    touchSetsOf(turn, claim);
  }
  if (claim.volumeName !== undefined && previous?.volumeName !== claim.volumeName) {
    const volume = turn.touch(volumeKey(claim.volumeName));
    volume.claimedBy = [...volume.claimedBy.filter((other) => other !== key), key].slice(-MAX_CLAIMS_OF_VOLUME);
  }

  const { history } = slot;
  const written = newestWrite(entry.object);
  const clusterTime = clusterTimeOf(entry, written, history.written);
  if (occupant && !previous) closeHistory(history, entry, clusterTime, 'The claim was deleted');
  const version: Version = { cluster: settings.cluster, entry, claim, previous, clusterTime };
  advanceHistory(history, version);
  history.written = { at: written, seenAt: entry.observedAt };
  noteActivity(turn, slot, version);
  if (deleted) closeHistory(history, entry, clusterTime, 'The claim was deleted');

  notePhases(slot, claim, previous, entry, claim.phase === 'Pending' ? claim.createdAt : undefined);
  track(slot, facts.claims, claim, entry);
}

/** All that the rules of volumes, pods and StatefulSets read from a claim. */
const outline = (claim: Claim): string =>
  JSON.stringify([
    claim.request,
    claim.capacity,
    claim.volumeName,
    claim.storageClass,
    claim.labels,
    claim.exemptions,
    claim.deletionRequestedAt,
  ]);

function touchSetsOf(turn: Turn, claim: { namespace: string; name: string }): void {
  for (const name of turn.state.read(familyKeyOf(claim))?.sets ?? []) turn.touch(setKey(claim.namespace, name));
}

export function markActive(turn: Turn, slot: ClaimSlot, claim: { namespace: string; name: string }, at?: number): void {
  if (at === undefined || at <= (slot.activeAt ?? 0)) return;
  touchSetsOf(turn, claim);
  slot.activeAt = at;
}

/** Records requests and progress, by which a rollout that is under way is told from one that was abandoned. */
function noteActivity(turn: Turn, slot: ClaimSlot, version: Version): void {
  const { claim, entry, previous } = version;
  for (const kind of OPERATION_KINDS) {
    const { requestedAt, at } = previous ? progressShown(kind, slot, version) : progressBefore(kind, slot, version);
    if (kind === 'resize') {
      const requested = previous && previous.request !== claim.request ? entry.observedAt : undefined;
      markActive(turn, slot, claim, latest(requested, requestedAt, at));
    }
    if (at === undefined) continue;
    const pace = turn.state.edit(paceKey(kind, claim, bucketOf(requestedAt)));
    const grace = graceOf(RULES[`${kind}-not-started`], turn.settings.rules);
    pace.streaks = noteProgress(pace.streaks, { requestedAt, at, watermark: entry.watermark }, grace);
  }
}

interface Activity {
  requestedAt?: number;
  at?: number;
}

function progressShown(kind: OperationKind, { history }: ClaimSlot, { entry }: Version): Activity {
  const finished = history.operations.find(
    (past) => past.kind === kind && past.end?.seq === entry.seq && past.end.type === 'done',
  );
  const advanced = history.attempts[kind]?.stages.at(-1)?.seq === entry.seq ? openOperation(history, kind) : undefined;
  const operation = finished ?? advanced;
  return operation ? { requestedAt: operation.requested.at, at: entry.observedAt } : {};
}

/** What a claim shows on first sight of work that is under way, or of the last that was finished. */
function progressBefore(kind: OperationKind, { history }: ClaimSlot, version: Version): Activity {
  const open = openOperation(history, kind);
  const attempt = history.attempts[kind];
  // A failing attempt's times are those of its latest retry.
  if (open)
    return { requestedAt: open.requested.at, at: attempt?.failures.length ? undefined : attempt?.stages.at(-1)?.at };
  const { wantedPath, actualPath } = DIALECTS[kind];
  const requestedAt =
    DIALECTS[kind].read(version.claim).wanted === undefined ? undefined : writtenAt(version, wantedPath);
  if (requestedAt === undefined) return {};
  const wasBinding = writerOf(version.entry.object, actualPath)?.tool === 'kube-controller-manager';
  const at = wasBinding ? undefined : writtenAt(version, actualPath);
  return { requestedAt, at: at !== undefined && at >= requestedAt ? at : undefined };
}
