import type { Claim } from '../../kubernetes/claim.js';
import { CLAIM } from '../../kubernetes/objects.js';
import { exceeds, sameSize } from '../../kubernetes/quantity.js';
import { latest, MINUTE } from '../../time.js';
import type { SetContext } from '../context.js';
import { fields, listed, MAX_NAMED, NONE } from '../evidence.js';
import { allowExpansion, describeClaim, recreateStatefulSet, requestSize } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';

type Group = SetContext['templates'][number];

interface Drift extends Group {
  largest: string;
  behind: Claim[];
  grownAlike: boolean;
}

export const statefulsetSizeDrift: Rule<SetContext> = {
  name: 'statefulset-size-drift',
  severity: 'warning',
  grace: 15 * MINUTE,
  holdsWhen:
    "A StatefulSet's claims differ in size from each other or from its template (info, where all have grown alike)",
  needs: ['StatefulSet', CLAIM],
  test(context) {
    const drifts = context.templates.flatMap((group) => driftOf(group) ?? []);
    const drift = drifts.find(({ grownAlike }) => !grownAlike) ?? drifts[0];
    if (!drift) return undefined;
    // A set that was made again with another template is a rollout's first or last step.
    const activeAt = drift.members.reduce((at, member) => latest(at, member.activeAt), context.set.createdAt);
    return {
      episode: String(drift.grownAlike),
      severity: drift.grownAlike ? 'info' : undefined,
      since:
        drift.members.some((member) => member.activeAt) || drift.behind.length === drift.members.length
          ? activeAt
          : undefined,
      postpone: (deadline, grace) => Math.max(deadline, (activeAt ?? 0) + grace),
      explain: () => explain(context, drift),
    };
  },
};

function driftOf({ template, members }: Group): Drift | undefined {
  const { request } = template;
  const claims = members.map(({ claim }) => claim);
  if (request === undefined || claims.every((claim) => sameSize(claim.request ?? request, request))) return undefined;
  const largest = claims.reduce(
    (size, claim) => (claim.request && exceeds(claim.request, size) ? claim.request : size),
    request,
  );
  const behind = claims.filter((claim) => exceeds(largest, claim.request ?? largest));
  return { template, members, largest, behind, grownAlike: behind.length === 0 };
}

function explain(context: SetContext, drift: Drift): Explanation {
  const { template, members, largest } = drift;
  const sizes = new Set(members.map(({ claim }) => claim.request));
  const requesting = (size?: string): Claim[] =>
    members.map(({ claim }) => claim).filter(({ request }) => request === size);
  const evidence = [
    ...fields({ [`template ${template.name}`]: template.request }),
    ...[...sizes].slice(0, MAX_NAMED).map((size) => ({
      field: `claims that request ${size ?? NONE}`,
      value: listed(requesting(size).map(({ name }) => name)),
    })),
  ];
  const [ahead] = requesting(largest);
  const isReached = members.some(({ claim }) => claim.capacity !== undefined && !exceeds(largest, claim.capacity));
  if (!ahead || isReached || !exceeds(largest, template.request ?? largest))
    return { ...spread(context, drift), evidence };
  // A size that no claim has reached may be a slip, and what is grown cannot be shrunk.
  return {
    summary: `${ahead.name} requests ${largest}, which no ${template.name} claim has reached, and the template says ${template.request}.`,
    evidence,
    remedy: [
      describeClaim(
        context.around.kubectl,
        ahead,
        `Find out whether ${largest} is meant, and why it is not reached, before you grow other claims.`,
      ),
    ],
  };
}

function spread(
  { set, around: { kubectl } }: SetContext,
  { template, largest, behind }: Drift,
): Omit<Explanation, 'evidence'> {
  const isTemplateBehind = exceeds(largest, template.request ?? largest);
  const lagging = `${listed(behind.map(({ name }) => name))} ${behind.length === 1 ? 'requests' : 'request'} less`;
  const summary =
    behind.length === 0
      ? `All ${template.name} claims have grown to ${largest}, but the template still says ${template.request}: a new replica would get that size.`
      : isTemplateBehind
        ? `Some ${template.name} claims have grown to ${largest}, but ${lagging}, and the template says ${template.request}.`
        : `The ${template.name} template asks for ${largest}, but ${lagging}: a template never changes claims that exist.`;
  const grow = behind.slice(0, MAX_NAMED).map((claim) => ({
    description: `Grow ${claim.name} to ${largest}. It cannot be shrunk again.`,
    command: requestSize(kubectl, claim, largest),
  }));
  const className = behind[0]?.storageClass;
  const allow = className && {
    description: `If the server refuses these, class ${className} does not allow expansion. Allow it, if its driver can expand.`,
    command: allowExpansion(kubectl, className),
  };
  return {
    summary,
    remedy: [
      ...grow,
      ...(behind.length > grow.length
        ? [{ description: `Do the same for the other ${behind.length - grow.length} claims.` }]
        : []),
      ...(allow ? [allow] : []),
      ...(isTemplateBehind ? [recreateStatefulSet(kubectl, set, largest)] : []),
    ],
  };
}
