import { patchClaim } from '../anomalies/remedies.js';
import { isBound } from '../kubernetes/claim.js';
import { ATTRIBUTES_CLASS, STORAGE_CLASS, VOLUME, type Kind } from '../kubernetes/objects.js';
import { sameSize } from '../kubernetes/quantity.js';
import type { Operation, OperationKind } from '../operations/operation.js';
import { formatDuration, MINUTE } from '../time.js';
import { forecastModify } from './modify.js';
import { emptyForecast, type Forecast, type Obstacle, type Plan, type Wish } from './plan.js';
import { forecastResize } from './resize.js';

/** `rejected`: the server refuses. `blocked`: it accepts, and then something is in the way. No verdict is a promise. */
export const VERDICTS = ['no-known-obstacle', 'blocked', 'rejected'] as const;

export interface Precedent {
  kind: OperationKind;
  succeeded: number;
  infeasible: number;
  medianSeconds: number | null;
  longestSeconds: number | null;
}

export interface Preflight extends Forecast {
  verdict: (typeof VERDICTS)[number];
  /** How the latest such operations of the claim's class went. */
  precedents: Precedent[];
  command: string;
}

const STALE_AFTER = 3 * MINUTE;

/** Answers "will this work?" from what the log knows. */
export function preflight(plan: Plan, wish: Wish): Preflight {
  const { size, volumeAttributesClass } = wish;
  const parts = isBound(plan.claim)
    ? [size && forecastResize(plan, size), volumeAttributesClass && forecastModify(plan, volumeAttributesClass)]
    : [unbound(plan, wish)];
  const forecasts = parts.filter((part): part is Forecast => !!part);
  const obstacles = [...forecasts.flatMap((part) => part.obstacles), ...terminating(plan)];
  const kinds = [...(size ? (['resize'] as const) : []), ...(volumeAttributesClass ? (['modify'] as const) : [])];
  const spec = { resources: size && { requests: { storage: size } }, volumeAttributesClassName: volumeAttributesClass };
  return {
    verdict: obstacles.some(({ rejected }) => rejected)
      ? 'rejected'
      : obstacles.length > 0
        ? 'blocked'
        : 'no-known-obstacle',
    obstacles,
    expectations: forecasts.flatMap((part) => part.expectations),
    precedents: kinds.map((kind) => summarize(kind, plan.precedents[kind])),
    notChecked: [...unseen(plan, wish), ...forecasts.flatMap((part) => part.notChecked), ...ALWAYS_UNCHECKED],
    command: patchClaim(plan.kubectl, plan.claim, { spec }),
  };
}

const ALWAYS_UNCHECKED = [
  'ResourceQuotas, LimitRanges, admission webhooks and your permissions: add --dry-run=server to the command to try those.',
  'Whether a resizer is running, and changes made to the disk outside Kubernetes.',
];

function unbound({ claim }: Plan, { size, volumeAttributesClass }: Wish): Forecast {
  const keepsSize = size === undefined || sameSize(size, claim.request ?? '0');
  if (keepsSize && (volumeAttributesClass ?? claim.wantedClass) === claim.wantedClass) return emptyForecast();
  const message = `The claim is ${claim.phase ?? 'not bound'}, and only a bound claim can be changed.`;
  const remedy = [{ description: 'Wait until it is bound, or make it again as you want it.' }];
  return { ...emptyForecast(), obstacles: [{ code: 'not-bound', rejected: true, message, remedy }] };
}

const terminating = ({ claim }: Plan): Obstacle[] =>
  claim.deletionRequestedAt === undefined
    ? []
    : [{ code: 'claim-terminating', rejected: false, message: 'The claim is being deleted.', remedy: [] }];

function unseen({ claim, coverageOf, now, watermark }: Plan, wish: Wish): string[] {
  const needed: Kind[] = [
    VOLUME,
    ...(wish.size ? ([STORAGE_CLASS, 'Pod', 'StatefulSet'] as const) : []),
    ...(wish.volumeAttributesClass ? ([ATTRIBUTES_CLASS] as const) : []),
  ];
  const kinds = needed.filter((kind) => ['forbidden', 'unwatched'].includes(coverageOf(kind, claim.namespace)));
  const age = watermark === null ? undefined : now - watermark;
  return [
    ...kinds.map((kind) => `Anything that depends on the kind ${kind}, which is not recorded here.`),
    ...(age === undefined ? ['The present state: the cluster has not been heard in full yet.'] : []),
    ...(age !== undefined && age > STALE_AFTER
      ? [`Changes of the last ${formatDuration(age)}, in which the cluster was not heard.`]
      : []),
  ];
}

function summarize(kind: OperationKind, operations: Operation[]): Precedent {
  const succeeded = operations.filter(({ outcome }) => outcome === 'succeeded');
  const seconds = succeeded
    .flatMap(({ startInferred, startedAt, endedAt }) =>
      startInferred || !endedAt ? [] : (Date.parse(endedAt) - Date.parse(startedAt)) / 1000,
    )
    .sort((a, b) => a - b);
  return {
    kind,
    succeeded: succeeded.length,
    infeasible: operations.filter(({ outcome }) => outcome === 'infeasible').length,
    medianSeconds: seconds[Math.floor((seconds.length - 1) / 2)] ?? null,
    longestSeconds: seconds.at(-1) ?? null,
  };
}
