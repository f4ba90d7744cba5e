import type { RuleName } from '#domain/anomalies/anomaly';
import { RULES } from '#domain/anomalies/catalogue';
import { record } from '#domain/kubernetes/fields';
import { ATTRIBUTES_CLASS, CLAIM, KINDS, STORAGE_CLASS, VOLUME, type Kind } from '#domain/kubernetes/objects';
import { isChange, type Coverage, type Entry, type Interruption } from '#domain/log/entry';
import { counted } from '../terminal/text.js';

export interface MissingKind extends Coverage {
  /** The rules that need the kind. */
  rules: RuleName[];
}

/** How much a check saw, and what it did not. */
export interface Survey {
  /** How many different objects of each kind. */
  objects: Record<Kind, number>;
  missing: MissingKind[];
  interruptions: Interruption[];
  wantsAttributesClass: boolean;
}

export function survey(entries: Entry[]): Survey {
  const uids = new Map<string, Set<string>>(KINDS.map((kind) => [kind, new Set()]));
  const interruptions: Interruption[] = [];
  let statements: Coverage[] = [];
  let wantsAttributesClass = false;
  for (const entry of entries) {
    if (isChange(entry)) {
      uids.get(entry.kind)?.add(entry.uid);
      wantsAttributesClass ||= Boolean(record(entry.object.spec).volumeAttributesClassName);
    } else if (entry.type === 'INTERRUPTION') {
      interruptions.push(entry.object);
    } else if (entry.type === 'COVERAGE') {
      const { kind, namespace, status } = entry.object;
      const stands = (earlier: Coverage): boolean =>
        earlier.kind !== kind || (namespace !== null && earlier.namespace !== namespace);
      statements = [...statements.filter(stands), { kind, namespace, status }];
    }
  }
  // Namespaces that were left out on purpose are not missing, as long as the kind was read in others.
  const isGap = ({ kind, status }: Coverage): boolean =>
    status !== 'covered' &&
    (status !== 'unwatched' || !statements.some((other) => other.kind === kind && other.status !== 'unwatched'));
  const rulesNeeding = (kind: Kind): RuleName[] =>
    Object.values(RULES).flatMap(({ name, needs }) => (needs.includes(kind) ? [name] : []));
  return {
    objects: Object.fromEntries(KINDS.map((kind) => [kind, uids.get(kind)?.size ?? 0])) as Record<Kind, number>,
    missing: statements.filter(isGap).map((gap) => ({ ...gap, rules: rulesNeeding(gap.kind) })),
    interruptions,
    wantsAttributesClass,
  };
}

const WHY_MISSING: Record<Coverage['status'], string> = {
  covered: '',
  unwatched: 'No {kind} is in the input',
  forbidden: 'Listing {kind}s is forbidden',
  missing: 'The cluster has no {kind} API',
};

const ALSO_UNKNOWN: Partial<Record<Kind, string>> = {
  Event: "the driver's errors are known only where a condition repeats them",
  Pod: 'a resize that only waits for a pod looks stalled',
};

const RESOURCES: Record<Kind, string> = {
  [CLAIM]: 'pvc',
  [VOLUME]: 'pv',
  [STORAGE_CLASS]: 'sc',
  [ATTRIBUTES_CLASS]: 'vac',
  Pod: 'pods',
  StatefulSet: 'sts',
  Event: 'events',
};

/** Most clusters use no attributes classes, and their absence then hides nothing. */
const matters = (gap: Coverage, { wantsAttributesClass }: Survey): boolean =>
  gap.kind !== ATTRIBUTES_CLASS || wantsAttributesClass;

/** One sentence for each thing that the check could not see. */
export function blindSpots(seen: Survey): string[] {
  const gaps = seen.missing
    .filter((gap) => matters(gap, seen))
    .map(({ kind, namespace, status, rules }) => {
      const nameless = status === 'unwatched' && seen.objects[kind] > 0;
      const why = (nameless ? 'A {kind} has no name' : WHY_MISSING[status])
        .replace('{kind}', kind)
        .replace(/sss\b/, 'sses');
      const effects = [
        ALSO_UNKNOWN[kind],
        rules.length > 0 && `these rules could not be fully judged: ${rules.join(', ')}`,
      ];
      return `${why}${namespace === null ? '' : ` in ${namespace}`}, so ${effects.filter(Boolean).join(', and ')}.`;
    });
  const ofStorage = seen.interruptions.filter(({ kind }) => kind === CLAIM || kind === VOLUME);
  if (ofStorage.length === 0) return gaps;
  const lossy = ofStorage.filter(({ mode }) => mode === 'lossy').length;
  const effect =
    lossy > 0 ? `versions may be missing from ${lossy} of them` : 'nothing was lost, but some times are late';
  return [...gaps, `The recording has ${counted(ofStorage.length, 'interruption')} of claims or volumes: ${effect}.`];
}

/** The command that would bring what a snapshot lacks, if it lacks anything. */
export function fullerCommand(seen: Survey): string | undefined {
  if (!seen.missing.some((gap) => gap.status === 'unwatched' && matters(gap, seen))) return undefined;
  const kinds = KINDS.filter((kind) => kind !== ATTRIBUTES_CLASS || seen.wantsAttributesClass);
  return `kubectl get ${kinds.map((kind) => RESOURCES[kind]).join(',')} -A -o yaml --show-managed-fields | voltrail check`;
}
