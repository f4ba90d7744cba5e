import type { Severity } from '#domain/anomalies/anomaly';
import type { Outcome } from '#domain/operations/operation';
import { iso } from '#domain/time';
import type { Links } from './links.js';
import { compose, fitting, link, plain, utc, type SlackMessage } from './markup.js';

export interface Period {
  since: number;
  until: number;
}

export interface ClusterDigest {
  name: string;
  headSeq: number;
  headHash: string | null;
  watermark: number | null;
  /** Those open now, the most severe first. */
  open: { rule: string; severity: Severity; count: number }[];
  /** Those that started in the period. */
  operations: { outcome: Outcome; count: number }[];
  interruptions: { mode: string; count: number }[];
}

/** Few enough that a message stays within Slack's limits whatever the clusters hold. */
const CLUSTERS_A_MESSAGE = 8;

/** One message for every few clusters, so that no head hash is left out. */
export function digestMessages(clusters: ClusterDigest[], period: Period, links: Links): SlackMessage[] {
  const parts = Math.max(1, Math.ceil(clusters.length / CLUSTERS_A_MESSAGE));
  return Array.from({ length: parts }, (_, part) =>
    compose([
      `*Volume digest${parts > 1 ? ` (${part + 1} of ${parts})` : ''}* · ${utc(iso(period.since))} to ${utc(iso(period.until))}`,
      clusters.length === 0 ? 'No cluster is being watched.' : undefined,
      ...clusters.slice(part * CLUSTERS_A_MESSAGE, (part + 1) * CLUSTERS_A_MESSAGE).map(clusterSection),
      link(links.home, 'Overview'),
    ]),
  );
}

function clusterSection({
  name,
  headSeq,
  headHash,
  watermark,
  open,
  operations,
  interruptions,
}: ClusterDigest): string {
  const listed = (items: string[]): string => {
    const shown = fitting(items, 600);
    return `${shown.join(', ') || 'none'}${shown.length < items.length ? ', …' : ''}`;
  };
  return [
    `*${plain(name, 100)}* · ${watermark === null ? 'never heard from' : `complete up to ${utc(iso(watermark))}`}`,
    `Open: ${listed(open.map(({ count, rule, severity }) => `${count} ${rule} (${severity})`))}`,
    `Operations started: ${listed(operations.map(({ count, outcome }) => `${count} ${outcome}`))}`,
    `Interruptions: ${listed(interruptions.map(({ count, mode }) => `${count} ${mode}`))}`,
    `Head of the log: ${headSeq > 0 ? `\`${headSeq}:${headHash}\`` : 'empty'}`,
  ].join('\n');
}
