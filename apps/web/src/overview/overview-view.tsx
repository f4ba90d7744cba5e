import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi, useClusters } from '../api/queries.js';
import type { Schemas } from '../api/types.js';
import { ClusterList } from '../clusters/cluster-list.js';
import { ClusterNotice } from '../clusters/cluster-notice.js';
import { hearingOf } from '../clusters/hearing.js';
import { formatCount, sentence } from '../format.js';
import { Panel, View } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import { SEVERITIES } from '../ui/tags.js';
import { Causes } from './causes.js';
import { InFlight } from './in-flight.js';
import './overview.css';

export function OverviewView(): ReactNode {
  const summary = useApi('/v1/summary');
  const unheard = useClusters().data?.items.filter((cluster) => hearingOf(cluster) === 'unheard');
  return (
    <View title="Overview">
      {unheard?.map((cluster) => (
        <ClusterNotice key={cluster.name} cluster={cluster} />
      ))}
      {summary.data && <Counts summary={summary.data} />}
      <div className="with-aside">
        <Panel title="Open anomalies, by cause" aside={<Link to="/anomalies?state=resolved">Resolved</Link>}>
          <Loaded query={summary} what="anomalies">
            {({ anomalies }) => <Causes causes={anomalies.byRule} />}
          </Loaded>
        </Panel>
        <div className="stack">
          <ClusterList />
          <InFlight total={summary.data?.operations.inProgress ?? 0} />
        </div>
      </div>
    </View>
  );
}

function Counts({ summary: { anomalies, operations, claims } }: { summary: Schemas['Summary'] }): ReactNode {
  const counts = [
    ...SEVERITIES.map((severity) => ({
      label: sentence(severity),
      count: anomalies.bySeverity[severity],
      to: `/anomalies?severity=${severity}`,
      tone: anomalies.bySeverity[severity] > 0 ? severity : undefined,
    })),
    { label: 'In flight', count: operations.inProgress, to: '/operations?outcome=in-progress', tone: undefined },
    { label: 'Claims', count: claims, to: '/claims', tone: undefined },
  ];
  return (
    <div className="panel counts">
      {counts.map(({ label, count, to, tone }) => (
        <Link key={label} to={to} data-tone={tone}>
          <strong className="figure">{formatCount(count)}</strong> {label}
        </Link>
      ))}
    </div>
  );
}
