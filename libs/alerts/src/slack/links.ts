import { CLAIM } from '#domain/kubernetes/objects';
import { UNHEARD_RULE, type Alert } from '../alert.js';

const MAX_URL = 700;

/** Addresses in the web page. */
export class Links {
  private readonly base: string;

  constructor(publicUrl: string) {
    this.base = publicUrl.replace(/\/+$/, '');
  }

  get home(): string {
    return this.page();
  }

  /** A claim's timeline, or else the anomaly. */
  subject({ anomalyId, facets, details: { subject } }: Alert): string {
    if (anomalyId === null) return this.home;
    const timeline = this.page(
      'clusters',
      facets.cluster,
      'namespaces',
      subject.namespace ?? '',
      'claims',
      subject.name,
    );
    return subject.kind === CLAIM && timeline.length <= MAX_URL ? timeline : this.anomaly(anomalyId);
  }

  anomaly(id: string): string {
    return this.page('anomalies', id);
  }

  runbook({ facets: { rule } }: Alert): string | undefined {
    return rule === UNHEARD_RULE ? undefined : this.page('runbooks', rule);
  }

  private page(...segments: string[]): string {
    return `${this.base}/${segments.map(encodeURIComponent).join('/')}`;
  }
}
