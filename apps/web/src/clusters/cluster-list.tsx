import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useClusters } from '../api/queries.js';
import type { Cluster } from '../api/types.js';
import { formatDay, formatDuration, plural } from '../format.js';
import { withQuery } from '../links.js';
import { Panel } from '../ui/panel.js';
import { Empty, Loaded } from '../ui/states.js';
import { Tag, type Tone } from '../ui/tags.js';
import { Ago } from '../ui/time.js';
import { hearingOf, type Hearing } from './hearing.js';

const HEARINGS: Record<Hearing, [Tone, string]> = {
  heard: ['good', 'Being heard'],
  unheard: ['critical', 'Not heard'],
  starting: ['info', 'Starting'],
  recording: ['neutral', 'Imported'],
  retired: ['neutral', 'Retired'],
};

export function ClusterList(): ReactNode {
  return (
    <Panel title="Clusters">
      <Loaded query={useClusters()} what="clusters">
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="No cluster yet">
              Start <code>voltrail up</code> with a kubeconfig, or load a recording with <code>voltrail import</code>.
            </Empty>
          ) : (
            <ul className="rows">
              {items.map((cluster) => (
                <ClusterRow key={cluster.name} cluster={cluster} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

function ClusterRow({ cluster }: { cluster: Cluster }): ReactNode {
  const { name, watermark, lastError, unreadableCount } = cluster;
  const [tone, label] = HEARINGS[hearingOf(cluster)];
  const latest = new Map(cluster.coverage.map((entry) => [`${entry.kind}/${entry.namespace}`, entry]));
  const forbidden = new Set([...latest.values()].flatMap(({ kind, status }) => (status === 'forbidden' ? [kind] : [])));
  const gap = cluster.interruptions[0];
  return (
    <li className="padded">
      <div className="row apart">
        <Link className="name" to={withQuery('/claims', { cluster: name })}>
          {name}
        </Link>
        <Tag tone={tone}>{cluster.demo ? 'Sample' : label}</Tag>
      </div>
      <div className="small muted">
        <p>
          {watermark ? (
            <>
              Complete up to <Ago at={watermark} />
            </>
          ) : (
            'No complete list yet'
          )}
        </p>
        {gap && (
          <p title={gap.reason}>
            Last gap: {formatDuration(Date.parse(gap.to) - Date.parse(gap.from))} on {formatDay(gap.from)},{' '}
            {gap.mode === 'lossy' ? 'lossy' : 'nothing lost'}
          </p>
        )}
        <div className="toned" data-tone="warning">
          {lastError && <p>{lastError}</p>}
          {forbidden.size > 0 && <p>May not read: {[...forbidden].join(', ')}</p>}
          {unreadableCount > 0 && <p>{plural(unreadableCount, 'version')} kept but not understood</p>}
        </div>
      </div>
    </li>
  );
}
