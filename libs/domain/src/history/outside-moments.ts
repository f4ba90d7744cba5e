import type { RefusedRequest } from '../audit/refused.js';
import type { EventFact } from '../fold/facts.js';
import type { Interruption } from '../log/entry.js';
import { iso, SECOND } from '../time.js';
import { moment, type Moment } from './moment.js';

// What a timeline learns from other than the versions of its objects.

export function eventMoment({ event, seq, observedAt }: EventFact): Moment {
  const { about, firstAt = observedAt } = event;
  // An Event's own time is cut to the second, which would put it ahead of the request that caused it.
  const endOfSecond = firstAt % SECOND === 0 ? firstAt + SECOND - 1 : firstAt;
  const seenAtOnce = event.count === 1 && Math.abs(observedAt - firstAt) < 2 * SECOND;
  const at = seenAtOnce ? observedAt : Math.min(endOfSecond, observedAt);
  return moment({
    type: 'event',
    at: iso(at),
    until: event.count > 1 ? iso(Math.max(event.lastAt ?? at, at)) : null,
    seq,
    subject: { ...about, uid: about.uid ?? '' },
    summary: event.message,
    reason: event.reason,
    warning: event.warning,
    count: event.count,
  });
}

export function refusalMoment({ at, seq, actor, code, reason, ...request }: RefusedRequest): Moment {
  const wanted = [request.requestedSize, request.requestedAttributesClass].filter((value) => value !== null);
  const what = wanted.length > 0 ? `a request for ${wanted.join(' and ')}` : `a request to ${request.verb} the claim`;
  const summary = `The API server refused ${what}${reason ? `: ${reason}` : ''}`;
  return moment({ type: 'refused', at, seq, summary, reason: String(code), warning: true, actor });
}

/** One outage interrupts the watches of claims and of volumes alike. Those of one mode that overlap become one. */
export function mergeInterruptions<T extends Interruption>(interruptions: readonly T[]): T[] {
  const merged: T[] = [];
  for (const next of interruptions.toSorted((a, b) => Date.parse(a.from) - Date.parse(b.from))) {
    const open = merged.findLast(({ mode }) => mode === next.mode);
    if (!open || Date.parse(open.to) < Date.parse(next.from)) merged.push({ ...next });
    else if (Date.parse(open.to) < Date.parse(next.to)) open.to = next.to;
  }
  return merged;
}

export function interruptionMoment({ from, to, seq, mode, reason }: Interruption & { seq: number }): Moment {
  const effect = mode === 'lossy' ? 'versions may be missing' : 'nothing was lost, but times are late';
  const summary = `Nobody was watching (${reason}): ${effect}`;
  return moment({ type: 'interruption', at: from, until: to, seq, summary, reason: mode, warning: mode === 'lossy' });
}
