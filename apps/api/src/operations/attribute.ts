import sql, { type Sql } from 'sql-template-tag';
import type { EntityManager } from 'typeorm';
import { toolActor, type Actor } from '#domain/audit/actor';
import type { Operation, Step } from '#domain/operations/operation';
import { actorsOf, mayBeBy } from '#event-log/actors';
import type { OperationItem } from './operation.schema.js';

const ownerOfField = ({ tool, resourceVersion }: Step): Actor | null =>
  tool !== null && resourceVersion !== null ? toolActor(tool) : null;

function actorOfStep(operation: Operation, step: Step, ofEntry: Actor | null): Actor | null {
  const ofField = ownerOfField(step);
  // The version in which an operation was found under way may be anybody's; only the field's owner speaks for the step.
  if (operation.startInferred && step.seq === operation.steps[0]?.seq) return ofField;
  return ofEntry?.source === 'audit' ? ofEntry : (ofField ?? ofEntry);
}

/** Gives each step its actor, and each operation that of its request. Audit events past `heads` are left out. */
export async function attribute(
  manager: EntityManager,
  operations: Operation[],
  heads?: ReadonlyMap<string, number>,
): Promise<OperationItem[]> {
  const refs = operations.flatMap(({ cluster, steps }) =>
    steps.map((step) => ({ cluster, seq: step.seq, onlyIfAudited: ownerOfField(step) !== null })),
  );
  const actors = await actorsOf(manager, refs, heads);
  let index = 0;
  return operations.map((operation) => {
    const steps = operation.steps.map((step) => ({
      ...step,
      actor: actorOfStep(operation, step, actors[index++] ?? null),
    }));
    return { ...operation, actor: steps.find(({ type }) => type === 'requested')?.actor ?? null, steps };
  });
}

/** On `o`: met by every operation that this actor asked for, and by some others. */
export const mayBeRequestedBy = (actor: string): Sql => sql`EXISTS (
  SELECT FROM event_log e
  WHERE e.cluster = o.cluster AND e.seq = (o.body -> 'steps' -> 0 ->> 'seq')::bigint AND ${mayBeBy(actor)} OFFSET 0)`;
