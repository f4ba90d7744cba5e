import type { RemedyStep, Severity } from '#domain/anomalies/anomaly';
import { CLAIM } from '#domain/kubernetes/objects';
import type { Step } from '#domain/operations/operation';
import { formatDuration } from '#domain/time';
import type { Alert } from '../alert.js';
import type { NoticeKind } from '../plan.js';
import type { Links } from './links.js';
import { command, compose, fitting, link, MAX_TEXT, plain, quoted, utc, type SlackMessage } from './markup.js';

/** How many of a group's subjects a message names. */
export const MAX_NAMED = 10;
const LAST_STEPS = 4;

export interface Particulars {
  named: [Alert, ...Alert[]];
  /** Those of the first alert's latest operation. */
  steps?: Step[];
  /** By a subject's uid, its anomalies that are open. One rule often resolves because another takes over. */
  stillOpen?: Map<string, string[]>;
}

/** What one webhook is told at once about alerts of one cluster, rule and driver. */
export interface Notice extends Particulars {
  kind: NoticeKind;
  /** The highest among them. */
  severity: Severity;
  count: number;
}

export interface Setting {
  links: Links;
  now: number;
  flapWindow: number;
}

export function alertMessage(notice: Notice, setting: Setting): SlackMessage {
  const [first] = notice.named;
  const head = [headline(notice, setting), notice.count > 1 ? subjects(notice, setting) : undefined];
  const foot = footer(notice, setting.links);
  if (notice.kind === 'resolved') {
    const was = `It was: ${plain(first.details.summary, 600)}`;
    return compose([...head, notice.count === 1 ? was + remaining(notice, first, '\n') : undefined, foot]);
  }
  const { driverMessage, remedy } = first.details;
  const body = [
    problem(notice, setting),
    driverMessage ? `*Last error*\n${quoted(driverMessage, 600)}` : undefined,
    lastSteps(notice.steps),
  ];
  const room = MAX_TEXT - compose([...head, ...body, foot]).text.length;
  return compose([...head, ...body, whatToDo(remedy, room), foot]);
}

const capitalised = (word: string): string => `${word.charAt(0).toUpperCase()}${word.slice(1)}`;

function nameOf({ details: { subject } }: Alert, limit: number): string {
  const name = subject.namespace ? `${subject.namespace}/${subject.name}` : subject.name;
  return plain(subject.kind === CLAIM ? name : `${subject.kind} ${name}`, limit);
}

const sinceOf = ({ details }: Alert): string => details.since ?? details.openedAt;

const ageOf = (alert: Alert, now: number): string =>
  formatDuration((alert.details.resolvedAt ? Date.parse(alert.details.resolvedAt) : now) - Date.parse(sinceOf(alert)));

function headline({ kind, severity, count, named: [first] }: Notice, { now, flapWindow }: Setting): string {
  const { cluster, rule, driver } = first.facets;
  const label = {
    opened: capitalised(severity),
    reopened: `${capitalised(severity)}, back again`,
    reminder: `Reminder, still ${severity}`,
    resolved: count === 1 ? `Resolved after ${ageOf(first, now)}` : 'Resolved',
  }[kind];
  const { kind: subjectKind } = first.details.subject;
  const who = count === 1 ? nameOf(first, 330) : `${count} ${subjectKind === CLAIM ? 'claims' : 'objects'}`;
  const where = first.anomalyId === null ? '' : ` in ${plain(cluster, 100)}${driver ? ` (${plain(driver, 70)})` : ''}`;
  const title = `*${label}: ${rule}* · ${who}${where}`;
  if (kind !== 'reopened') return title;
  return `${title}\nThis is flapping. It will be called resolved once it has stayed away for ${formatDuration(flapWindow)}.`;
}

function remaining({ stillOpen }: Notice, { details }: Alert, separator: string): string {
  const rules = stillOpen?.get(details.subject.uid);
  return rules ? `${separator}*Still open:* ${rules.join(', ')}` : '';
}

function subjects(notice: Notice, { links, now }: Setting): string {
  const { kind, count, named } = notice;
  const lines = named.map((alert) => {
    const name = nameOf(alert, 120);
    // An open group needs its room for the remedy.
    return kind === 'resolved'
      ? `• ${link(links.subject(alert), name)} after ${ageOf(alert, now)}${remaining(notice, alert, '. ')}`
      : `• ${name} for ${ageOf(alert, now)}`;
  });
  const shown = fitting(lines, kind === 'resolved' ? 2000 : 700);
  return [...shown, ...(count > shown.length ? [`… and ${count - shown.length} more`] : [])].join('\n');
}

function problem({ count, named: [first] }: Notice, { now }: Setting): string {
  const example = count > 1 ? `*For example, ${nameOf(first, 120)}*\n` : '';
  return `${example}${plain(first.details.summary, 600)}\nSince ${utc(sinceOf(first))} (${ageOf(first, now)}).`;
}

function lastSteps(steps: Step[] = []): string | undefined {
  const lines = steps.slice(-LAST_STEPS).map(({ at, type, message, count = 1 }) => {
    return `• ${utc(at)} ${type}${count > 1 ? ` (${count} times)` : ''}: ${plain(message, 90)}`;
  });
  return lines.length > 0 ? ['*Last steps*', ...lines].join('\n') : undefined;
}

const MORE_STEPS = '… the full remedy is under Details.';

/** Whole steps only: a command never appears without its warning, or ahead of a safer step. */
function whatToDo(remedy: RemedyStep[], room: number): string | undefined {
  const steps = remedy.map((step, index) =>
    [
      `${index + 1}. ${plain(step.description, 500)}`,
      step.warning && `*Warning:* ${plain(step.warning, 500)}`,
      step.command && (command(step.command) ?? 'The command is under Details.'),
    ]
      .filter(Boolean)
      .join('\n'),
  );
  const shown = fitting(['*What to do*', ...steps], Math.min(room, 2900) - MORE_STEPS.length - 2);
  if (steps.length === 0 || shown.length === 0) return undefined;
  return [...shown, ...(shown.length <= steps.length ? [MORE_STEPS] : [])].join('\n');
}

function footer({ kind, severity, count, named: [first] }: Notice, links: Links): string {
  const acknowledgeable = severity === 'critical' && kind !== 'resolved';
  const targets = {
    Timeline: first.details.subject.kind === CLAIM && links.subject(first),
    [acknowledgeable ? 'Details and acknowledge' : 'Details']: first.anomalyId && links.anomaly(first.anomalyId),
    Runbook: kind !== 'resolved' && links.runbook(first),
    Overview: (count > 1 || first.anomalyId === null) && links.home,
  };
  return Object.entries(targets)
    .flatMap(([label, url]) => (url ? link(url, label) : []))
    .join(' · ');
}
