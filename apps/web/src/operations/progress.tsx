import type { ReactNode } from 'react';
import type { Operation } from '../api/types.js';
import { useKnownUntil } from '../clusters/hearing.js';
import { formatDuration } from '../format.js';
import { layOut } from './lane-layout.js';
import './lanes.css';
import { STEP_NAMES } from './wording.js';

/** The lanes in miniature, for lists. */
export function Progress({ operation }: { operation: Operation }): ReactNode {
  const { bars, markers } = layOut(operation, useKnownUntil(operation.cluster));
  const label = bars.map(({ step, from, to }) => `${STEP_NAMES[step.type]} ${formatDuration(to - from)}`).join(', ');
  return (
    <span className="progress" role="img" aria-label={label} title={label}>
      {bars.map(({ step, width, failures }, index) => (
        <span key={index} data-tone={failures.length > 0 ? 'critical' : step.lane} style={{ flexGrow: width }} />
      ))}
      {markers.map(({ type, at, width }) => !at && <span key={type} style={{ flexGrow: width }} />)}
    </span>
  );
}

export function Elapsed({ operation }: { operation: Operation }): ReactNode {
  const { cluster, startedAt, endedAt, startInferred } = operation;
  const until = useKnownUntil(cluster);
  return (
    <span className="figure" title={startInferred ? 'Nobody saw the request, so its time is inferred' : undefined}>
      {startInferred && '≈ '}
      {formatDuration((endedAt ? Date.parse(endedAt) : until) - Date.parse(startedAt))}
    </span>
  );
}
