import { earliest } from '#domain/time';

export const NOTICE_KINDS = ['opened', 'reopened', 'reminder', 'resolved'] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

export interface Timing {
  /** How long a change waits for others of its group. */
  groupWait: number;
  /** The least time between two messages of one kind about one group. */
  groupInterval: number;
  /** How long an alert must stay away to be called resolved: at first, and once it has come back. */
  resolveWait: number;
  flapWindow: number;
  /** Zero for never. */
  remindEvery: number;
}

/** When a webhook was first and last told that the alert is open. */
export interface Told {
  first: number;
  last: number;
}

export interface AlertState {
  firing: boolean;
  changedAt: number;
  /** The webhooks that believe it to be open. */
  told: Record<string, Told>;
  /** Some webhook has heard of it, if only of an earlier episode. */
  announced: boolean;
  flapping: boolean;
  acknowledged: boolean;
}

export interface Circumstances {
  now: number;
  critical: boolean;
  /** The webhooks that it is routed to. */
  webhooks: string[];
  silencedUntil?: number;
  /** When the webhook last got such a message about the alert's group. */
  lastPost: (webhook: string, kind: NoticeKind) => number | undefined;
}

export interface Plan {
  tell: { webhook: string; kind: NoticeKind }[];
  /** The state once they are told. Null where nothing need be remembered. */
  state: AlertState | null;
  /** When to plan again, if nothing changes before. */
  dueAt?: number;
}

/** Decides who is told what about one alert now. */
export function plan(state: AlertState, circumstances: Circumstances, timing: Timing): Plan {
  const { now, critical, webhooks, silencedUntil, lastPost } = circumstances;
  const told = new Map(Object.entries(state.told));
  const tell: Plan['tell'] = [];
  let dueAt: number | undefined;

  const reached = (time: number): boolean => {
    if (time > now) dueAt = earliest(dueAt, time);
    return time <= now;
  };
  // Waking a little late lets those of the group whose time comes soon after join the message.
  const ripe = (time: number): boolean => time <= now || reached(time + timing.groupWait);
  const mayPost = (webhook: string, kind: NoticeKind): boolean =>
    reached((lastPost(webhook, kind) ?? -Infinity) + timing.groupInterval);
  const audible = (): boolean => reached(silencedUntil ?? now);

  if (!state.firing) {
    const calm =
      state.changedAt + (state.flapping ? Math.max(timing.flapWindow, timing.resolveWait) : timing.resolveWait);
    for (const webhook of told.keys()) {
      if (!ripe(calm) || !mayPost(webhook, 'resolved')) continue;
      tell.push({ webhook, kind: 'resolved' });
      told.delete(webhook);
    }
    const over = told.size === 0 && (!state.announced || reached(state.changedAt + timing.flapWindow));
    const acknowledged = state.acknowledged && told.size > 0;
    return { tell, state: over ? null : { ...state, told: Object.fromEntries(told), acknowledged }, dueAt };
  }

  const flapping = state.flapping && !reached(state.changedAt + timing.flapWindow);
  const reminds = critical && !state.acknowledged && timing.remindEvery > 0;
  for (const webhook of webhooks) {
    const before = told.get(webhook);
    const kind = before ? 'reminder' : flapping ? 'reopened' : 'opened';
    const due = before
      ? reminds && ripe(before.last + timing.remindEvery) && audible()
      : audible() && mayPost(webhook, kind);
    if (!due) continue;
    tell.push({ webhook, kind });
    told.set(webhook, { first: before?.first ?? now, last: now });
    if (reminds) ripe(now + timing.remindEvery);
  }
  const announced = state.announced || told.size > 0;
  return { tell, state: { ...state, told: Object.fromEntries(told), announced, flapping }, dueAt };
}
