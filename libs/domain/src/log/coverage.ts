import type { Kind } from '../kubernetes/objects.js';
import type { Coverage } from './entry.js';

/** The status of a kind in a namespace, given the statements in the log's order. */
export const coverageOf = (statements: Coverage[], kind: Kind, namespace: string | null): Coverage['status'] =>
  statements.findLast((known) => known.kind === kind && (known.namespace ?? namespace) === namespace)?.status ??
  'covered';

export const isCovered = (statements: Coverage[], kind: Kind, namespace: string | null): boolean =>
  coverageOf(statements, kind, namespace) === 'covered';
