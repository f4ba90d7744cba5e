import { IconChevronRight } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import type { Operation, Timeline } from '../api/types.js';
import { plural, sentence } from '../format.js';
import { countFailures } from '../operations/lane-layout.js';
import { OperationDetail } from '../operations/operation-detail.js';
import { Elapsed, Progress } from '../operations/progress.js';
import { describeChange, describeStanding } from '../operations/wording.js';
import { Panel } from '../ui/panel.js';
import { Empty } from '../ui/states.js';
import { OutcomeTag } from '../ui/tags.js';
import { Time } from '../ui/time.js';
import { useFirst } from '../ui/use-first.js';

interface OperationProps {
  operation: Operation;
  timeline: Timeline;
}

export function Running({ operation, timeline }: OperationProps): ReactNode {
  return (
    <section className="panel verdict" data-tone="info">
      <header>
        <h2>{describeStanding(operation, false)}</h2>
        <p className="muted">
          Under way for <Elapsed operation={operation} />, and no rule calls it stuck.
        </p>
      </header>
      <OperationDetail operation={operation} timeline={timeline} />
    </section>
  );
}

export function OperationList({ timeline, shownAbove }: { timeline: Timeline; shownAbove: unknown[] }): ReactNode {
  const [operations, more] = useFirst(timeline.operations.toReversed(), 10);
  return (
    <Panel title="Operations">
      {operations.length === 0 && (
        <Empty title="None">This claim has not been resized or modified while on record.</Empty>
      )}
      <ul className="rows">
        {operations.map((operation, index) => (
          <OperationRow
            key={operation.id}
            operation={operation}
            timeline={timeline}
            startOpen={index === 0 && !shownAbove.includes(operation)}
          />
        ))}
      </ul>
      {more}
    </Panel>
  );
}

function OperationRow({ operation, timeline, startOpen }: OperationProps & { startOpen: boolean }): ReactNode {
  const [open, setOpen] = useState(startOpen);
  const failures = countFailures(operation.steps);
  return (
    <li>
      <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="operation-row">
          <IconChevronRight aria-hidden />
          <span>
            <strong>
              {sentence(operation.kind)} {describeChange(operation)}
            </strong>
            {failures > 0 && <span className="muted small"> {plural(failures, 'error')}</span>}
          </span>
          <span>
            <OutcomeTag outcome={operation.outcome} />
          </span>
          <Progress operation={operation} />
          <Elapsed operation={operation} />
          <span className="muted">
            <Time at={operation.startedAt} />
          </span>
        </summary>
        {open && <OperationDetail operation={operation} timeline={timeline} withTitle={false} />}
      </details>
    </li>
  );
}
