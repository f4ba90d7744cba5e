import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../api/queries.js';
import { formatCount } from '../format.js';
import { claimPathOf } from '../links.js';
import { Elapsed, Progress } from '../operations/progress.js';
import { currentStep, describeChange, STEP_NAMES } from '../operations/wording.js';
import { ClaimLink } from '../ui/claim-link.js';
import { Panel } from '../ui/panel.js';
import { Empty, Loaded } from '../ui/states.js';

export function InFlight({ total }: { total: number }): ReactNode {
  const query = useApi('/v1/operations', { query: { outcome: 'in-progress', limit: 8 } });
  const all = total > 0 && <Link to="/operations?outcome=in-progress">All {formatCount(total)}</Link>;
  return (
    <Panel title="Operations in flight" aside={all}>
      <Loaded query={query} what="operations">
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="None">No resize or modify is under way.</Empty>
          ) : (
            <ul className="rows">
              {items.map((operation) => (
                <li key={operation.id} className="padded">
                  <div className="row apart">
                    <ClaimLink claim={claimPathOf(operation.cluster, operation.claim)} />
                    <span className="small">
                      <Elapsed operation={operation} />
                    </span>
                  </div>
                  <div className="row apart small muted">
                    <span>{describeChange(operation)}</span>
                    <span>{STEP_NAMES[currentStep(operation)?.type ?? 'requested']}</span>
                  </div>
                  <Progress operation={operation} />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}
