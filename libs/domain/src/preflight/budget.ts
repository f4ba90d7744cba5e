import type { Operation, OperationKind } from '../operations/operation.js';
import { DAY, formatDuration, iso } from '../time.js';
import { driverOf, type Budget, type Obstacle, type Plan } from './plan.js';

const EBS: Budget = { modifications: 4, period: DAY };
const AZURE_PREMIUM_V2: Budget = { modifications: 4, period: DAY, only: 'modify' };

function budgetOf(plan: Plan): Budget | undefined {
  const driver = plan.volume?.successor ?? driverOf(plan) ?? '';
  if (Object.hasOwn(plan.budgets, driver)) return plan.budgets[driver];
  if (driver === 'ebs.csi.aws.com') return EBS;
  return Object.values(plan.storageClass?.parameters ?? {}).includes('PremiumV2_LRS') ? AZURE_PREMIUM_V2 : undefined;
}

/** When the provider carried it out: an operation that was refused, or never begun, cost nothing. */
const appliedAt = ({ steps }: Operation): number =>
  Date.parse(
    steps.find(({ type }) => type === 'waiting-for-node' || type === 'node-working' || type === 'done')?.at ?? '',
  );

export function budgetObstacle(plan: Plan, kind: OperationKind): Obstacle | undefined {
  const limited = plan.openAnomalies.find(({ rule }) => rule === 'resize-rate-limited');
  if (limited) {
    const message = `The provider is refusing changes to this disk for now: ${limited.driverMessage}`;
    return { code: 'modification-budget', rejected: false, message, remedy: limited.remedy };
  }
  const budget = budgetOf(plan);
  if (!budget || (budget.only ?? kind) !== kind) return undefined;
  const used = plan.operations
    .filter((operation) => (budget.only ?? operation.kind) === operation.kind)
    .map(appliedAt)
    .filter((at) => at > plan.now - budget.period)
    .sort((a, b) => b - a);
  const oldestCounted = used[budget.modifications - 1];
  if (oldestCounted === undefined) return undefined;
  return {
    code: 'modification-budget',
    rejected: false,
    message: `The provider allows ${budget.modifications} modifications in ${formatDuration(budget.period)}, and the log shows ${used.length}.`,
    remedy: [
      { description: `Wait until ${iso(oldestCounted + budget.period)}. A request made sooner fails until then.` },
    ],
  };
}
