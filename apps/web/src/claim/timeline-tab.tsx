import { lazy, Suspense, type ReactNode } from 'react';
import { Link } from 'react-router';
import { operationOf } from '../anomalies/concern.js';
import { Verdict } from '../anomalies/verdict.js';
import { useCluster, useTimeline } from '../api/queries.js';
import type { Timeline } from '../api/types.js';
import { hearingOf } from '../clusters/hearing.js';
import { Legend, type LegendEntry } from '../ui/legend.js';
import { Panel } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import { bySeverity } from '../ui/tags.js';
import { Time } from '../ui/time.js';
import { Activity } from './activity.js';
import { ClaimFacts } from './claim-facts.js';
import { useClaim } from './claim-view.js';
import { OperationList, Running } from './operation-list.js';

// The chart library is most of the page's weight, and nobody should wait for it to read a remedy.
const SizeChart = lazy(async () => ({ default: (await import('./size-chart.js')).SizeChart }));

const SIZE_LEGEND: LegendEntry[] = [
  ['Requested', 'dashed', 'var(--text)'],
  ['Capacity', 'solid', 'var(--accent)'],
  ['Anomaly', 'band', 'var(--critical)'],
  ['Not watched', 'band', 'var(--neutral)'],
];

export function TimelineTab(): ReactNode {
  const { claim, path } = useClaim();
  return (
    <Loaded query={useTimeline(path, claim.uid)} what="the timeline">
      {(timeline) => <Story timeline={timeline} />}
    </Loaded>
  );
}

function Story({ timeline }: { timeline: Timeline }): ReactNode {
  const { claim, tabUrl } = useClaim();
  const cluster = useCluster(claim.cluster);
  // Silence from a cluster is no all-clear.
  const unheard = cluster !== undefined && hearingOf(cluster) === 'unheard';
  const open = timeline.anomalies.filter(({ state }) => state === 'open').sort(bySeverity);
  const explained = open.map((anomaly) => operationOf(anomaly, timeline.operations));
  const running = timeline.operations.filter(
    (operation) => operation.outcome === 'in-progress' && !explained.includes(operation),
  );
  const verdicts = (pressing: boolean): ReactNode =>
    open
      .filter(({ severity }) => pressing === (severity !== 'info'))
      .map((anomaly) => <Verdict key={anomaly.id} anomaly={anomaly} timeline={timeline} />);
  return (
    <>
      {verdicts(true)}
      {running.map((operation) => (
        <Running key={operation.id} operation={operation} timeline={timeline} />
      ))}
      {verdicts(false)}
      {open.length + running.length === 0 && !claim.deletedAt && !unheard && (
        <p className="note" data-tone="good">
          <strong>No open anomaly,</strong> and no resize or modify under way.
        </p>
      )}
      {timeline.completeSince && (
        <p className="note" data-tone="warning">
          This timeline is too long to show whole, and is complete from <Time at={timeline.completeSince} />. The{' '}
          <Link to={tabUrl('/versions')}>versions</Link> reach back to the start.
        </p>
      )}
      <div className="with-aside">
        <div className="stack">
          <Panel title="Size over time" aside={<Legend entries={SIZE_LEGEND} />}>
            <div className="size-chart">
              <Suspense>
                <SizeChart timeline={timeline} />
              </Suspense>
            </div>
          </Panel>
          <OperationList timeline={timeline} shownAbove={[...explained, ...running]} />
          <Activity timeline={timeline} />
        </div>
        <ClaimFacts claim={claim} />
      </div>
    </>
  );
}
