import { RULE_NAMES, type Anomaly, type Severity } from '#domain/anomalies/anomaly';
import type { AnomalyFact } from '#domain/fold/facts';

/** The one alert that is no anomaly: it is about voltrail's view of a cluster, not about anything in it. */
export const UNHEARD_RULE = 'cluster-not-heard-from';
export const ALERT_RULES = [...RULE_NAMES, UNHEARD_RULE] as const;
export type AlertRule = (typeof ALERT_RULES)[number];

/** What routes and silences select by. */
export interface Facets {
  cluster: string;
  namespace: string | null;
  /** The names of the claims concerned, without their namespace. */
  claims: string[];
  labels: Record<string, string>;
  storageClass: string | null;
  driver: string | null;
  rule: AlertRule;
  severity: Severity;
}

/** What a message says. */
export type Details = Pick<
  Anomaly,
  'subject' | 'claims' | 'since' | 'openedAt' | 'resolvedAt' | 'summary' | 'driverMessage' | 'remedy'
>;

export interface Alert {
  anomalyId: string | null;
  facets: Facets;
  details: Details;
}

/** Stays the same when an anomaly resolves and comes back under another id. Sorts by name. */
export const alertKey = ({ facets, details }: Alert): string =>
  [facets.cluster, facets.rule, details.subject.namespace, details.subject.name, details.subject.uid].join('/');

/** Alerts with the same key share their messages. */
export const groupKey = ({ cluster, rule, driver }: Facets): string => `${cluster}/${rule}/${driver ?? ''}`;

export function alertOf({ anomaly, namespace, labels, storageClass }: AnomalyFact): Alert {
  const { id, cluster, driver, rule, severity, subject, claims } = anomaly;
  const { since, openedAt, resolvedAt, summary, driverMessage, remedy } = anomaly;
  const names = claims.map((claim) => claim.slice(claim.indexOf('/') + 1));
  return {
    anomalyId: id,
    facets: { cluster, namespace, claims: names, labels, storageClass, driver, rule, severity },
    details: { subject, claims, since, openedAt, resolvedAt, summary, driverMessage, remedy },
  };
}
