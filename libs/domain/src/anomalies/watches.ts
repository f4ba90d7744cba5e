import type { AnomalyFact, Facts } from '../fold/facts.js';
import { deriveId } from '../id.js';
import { claimKey, type Claim } from '../kubernetes/claim.js';
import type { Metadata } from '../kubernetes/metadata.js';
import { earliest, iso, isoOrNull } from '../time.js';
import { runbookPath, type RuleName } from './anomaly.js';
import type { Finding, RuleInfo } from './rule.js';
import { graceOf, type RuleSettings } from './settings.js';

/** A condition that holds, within its grace period or past it. */
export interface Watch {
  rule: RuleName;
  uid: string;
  episode?: string;
  /** The entry that made it hold. */
  startSeq: number;
  heldFrom: number;
  since?: number;
  /** The watermark at which it opens or, once open, ends by itself. */
  due?: number;
  openedAt?: number;
  open?: AnomalyFact;
}

/** The point in the log at which rules are applied. */
export interface Moment {
  seq: number;
  at: number;
  watermark: number | null;
}

/** What an anomaly is about. */
export interface About {
  subject: Metadata;
  claims: Pick<Claim, 'namespace' | 'name'>[];
  claim?: Pick<Claim, 'uid' | 'labels'>;
  storageClass?: string;
  driver?: string;
  exemptions: string[];
}

export interface Held {
  rule: RuleInfo;
  finding: Finding;
  /** The more general rule, where it holds too. */
  refined?: Held;
}

export interface WatchSettings {
  cluster: string;
  rules: RuleSettings;
  /** All objects are of one instant, so a condition that nothing dates is reported without waiting. */
  snapshot: boolean;
}

/** Begins, opens, refreshes and resolves a subject's watches, so that they match the conditions that hold. */
export class Watches {
  constructor(
    private readonly settings: WatchSettings,
    private readonly facts: Facts,
  ) {}

  reconcile(watches: Watch[], held: Held[], about: () => About, moment: Moment): Watch[] {
    const kept = held.length === 0 ? [] : this.follow(watches, held, about(), moment);
    for (const watch of watches) if (!kept.includes(watch)) this.resolve(watch, moment.at);
    return kept;
  }

  resolve(watch: Watch, at: number): void {
    if (!watch.open) return;
    const resolvedAt = iso(Math.max(at, watch.openedAt ?? at));
    const fact: AnomalyFact = { ...watch.open, anomaly: { ...watch.open.anomaly, state: 'resolved', resolvedAt } };
    watch.open = undefined;
    this.facts.anomalies.set(fact.anomaly.id, fact);
    this.facts.transitions.push({ ...fact, change: 'resolved' });
  }

  private follow(watches: Watch[], held: Held[], about: About, moment: Moment): Watch[] {
    return held.flatMap(({ rule, finding, refined }) => {
      const isExempt = about.exemptions.includes(rule.name) || about.exemptions.includes('*');
      if (isExempt || this.settings.rules.rules?.[rule.name]?.enabled === false) return [];
      const { episode, until = Infinity } = finding;
      const known = watches.find((watch) => watch.rule === rule.name && watch.episode === episode);
      if (!known && until <= moment.at) return [];
      const watch = known ?? {
        rule: rule.name,
        uid: about.subject.uid,
        episode,
        startSeq: moment.seq,
        heldFrom: moment.at,
      };
      this.update(watch, { rule, finding }, about, moment);
      if (until > moment.at) return [watch, ...this.handOver(watches, refined, watch, about, moment)];
      this.resolve(watch, until);
      return [];
    });
  }

  /** Learning the cause of a stall must not read as a recovery while the rule for that cause is in its grace period. */
  private handOver(watches: Watch[], refined: Held | undefined, heir: Watch, about: About, moment: Moment): Watch[] {
    const watch = watches.find(
      ({ rule, episode, open }) => open && rule === refined?.rule.name && episode === refined.finding.episode,
    );
    if (!watch || !refined) return [];
    if (!heir.open) return this.follow(watches, [refined], about, moment);
    this.resolve(watch, Math.max(heir.openedAt ?? heir.heldFrom, heir.heldFrom));
    return [];
  }

  private update(watch: Watch, held: Held, about: About, moment: Moment): void {
    const { rule, finding } = held;
    const grace = graceOf(rule, this.settings.rules);
    const dated = finding.since ?? (this.settings.snapshot ? undefined : watch.heldFrom);
    // The Events that date an open anomaly expire, and it grows no younger for that.
    watch.since = watch.open ? earliest(watch.since, dated) : dated;
    if (!watch.open) {
      const deadline = watch.since === undefined ? watch.heldFrom : watch.since + grace;
      const opensAt = finding.postpone?.(deadline, grace) ?? deadline;
      // However old the evidence, the other kinds must have been heard up to the entry that completed it.
      watch.due = Math.max(opensAt, watch.heldFrom);
      if (moment.watermark === null || moment.watermark < watch.due) return;
      if (opensAt >= (finding.until ?? Infinity)) return;
      watch.openedAt = opensAt;
    }
    watch.due = finding.until;
    const fact = this.describe(watch, held, about);
    // New settings can change the severity, and with it who must be told.
    if (watch.open?.anomaly.severity !== fact.anomaly.severity)
      this.facts.transitions.push({ ...fact, change: 'opened' });
    watch.open = fact;
    this.facts.anomalies.set(fact.anomaly.id, fact);
  }

  private describe(watch: Watch, { rule, finding }: Held, about: About): AnomalyFact {
    const { cluster, rules } = this.settings;
    const { kind, namespace, name, uid } = about.subject;
    const { summary, evidence, driverMessage, upstream, remedy } = finding.explain();
    return {
      anomaly: {
        id: watch.open?.anomaly.id ?? deriveId(cluster, uid, rule.name, watch.startSeq),
        cluster,
        rule: rule.name,
        severity: rules.rules?.[rule.name]?.severity ?? finding.severity ?? rule.severity,
        state: 'open',
        subject: { kind, namespace, name, uid },
        claims: about.claims.map(claimKey),
        driver: about.driver ?? null,
        since: isoOrNull(watch.since),
        openedAt: iso(watch.openedAt ?? watch.heldFrom),
        resolvedAt: null,
        summary,
        evidence,
        driverMessage: driverMessage ?? null,
        upstream: upstream ?? null,
        remedy,
        runbook: runbookPath(rule.name),
      },
      namespace: namespace ?? about.claims[0]?.namespace ?? null,
      claimUid: about.claim?.uid ?? null,
      labels: about.claim?.labels ?? {},
      storageClass: about.storageClass ?? null,
    };
  }
}
