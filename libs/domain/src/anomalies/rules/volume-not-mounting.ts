import { isBound } from '../../kubernetes/claim.js';
import { CLAIM } from '../../kubernetes/objects.js';
import { isResizeFailure, lastAt, lastOf, latestWarning, type EventTrack } from '../../operations/event-track.js';
import { earliest, MINUTE } from '../../time.js';
import type { ClaimContext, User } from '../context.js';
import { fields } from '../evidence.js';
import { describePod, driverOf } from '../remedies.js';
import type { Rule } from '../rule.js';

export const volumeNotMounting: Rule<ClaimContext> = {
  name: 'volume-not-mounting',
  severity: 'warning',
  grace: 10 * MINUTE,
  holdsWhen: 'A pod cannot start because attach or mount keeps failing, and no other rule explains it',
  needs: [CLAIM, 'Pod', 'Event'],
  test(context) {
    const { claim, users, around } = context;
    const blocked = users.find((user) => failuresOf(user, context).length > 0);
    if (!blocked || isExplainedElsewhere(context)) return undefined;
    const failures = failuresOf(blocked, context);
    // The kubelet's time-outs say only that it waited, and would drown the reason.
    const failure =
      latestWarning(failures.filter(({ message }) => !message?.includes('unmounted volumes='))) ??
      latestWarning(failures);
    const isAttach = failure?.reason === 'FailedAttachVolume';
    return {
      since: earliest(...failures.map(({ firstAt }) => firstAt)),
      explain: () => ({
        summary: `Pod ${blocked.name} cannot start because the volume fails to ${isAttach ? 'attach' : 'mount'}${blocked.node ? ` on ${blocked.node}` : ''}.`,
        evidence: fields({
          pod: blocked.name,
          "the pod's phase": blocked.phase,
          node: blocked.node,
          'Event reason': failure?.reason,
        }),
        driverMessage: failure?.message,
        remedy: [
          describePod(around.kubectl, claim.namespace, blocked.name, "Read the pod's Events."),
          {
            description: `See whether ${claim.volumeName ?? 'the volume'} is still attached to another node, and stop the pod that holds it there.`,
            command: around.kubectl(null, 'get', 'volumeattachments'),
          },
          { description: `Read the log of the ${isAttach ? 'csi-attacher' : 'node plugin'} of ${driverOf(context)}.` },
        ],
      }),
    };
  },
};

const MOUNT_FAILURES = ['FailedAttachVolume', 'FailedMount', 'FailedMapVolume'];

function failuresOf({ phase, mounted, events }: User, { resize }: ClaimContext): EventTrack[] {
  if (phase !== 'Pending' || mounted || events.length === 0) return [];
  const attachedAt = lastOf(events, ['SuccessfulAttachVolume']) ?? 0;
  const failures = events.filter((event) => MOUNT_FAILURES.includes(event.reason) && lastAt(event) > attachedAt);
  return resize && failures.some(isResizeFailure) ? [] : failures;
}

const isExplainedElsewhere = ({ claim, volume, around }: ClaimContext): boolean =>
  !isBound(claim) ||
  (volume !== undefined &&
    (volume.deletionRequestedAt !== undefined || volume.phase === 'Failed' || around.twinsOf(volume).length > 0));
