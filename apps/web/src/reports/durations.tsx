import type { ReactNode } from 'react';
import { useApi } from '../api/queries.js';
import type { Schemas } from '../api/types.js';
import { formatCount, formatDuration, sentence } from '../format.js';
import { Panel } from '../ui/panel.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { CsvButton } from './csv-button.js';
import { REPORT_REFRESH_INTERVAL } from './refresh.js';
import './reports.css';

type Stats = Schemas['DurationStats'];

const time = (seconds: number | null): string => (seconds === null ? '–' : formatDuration(seconds * 1000));

function columnsFor(rows: Stats[]): Column<Stats>[] {
  const longest = rows.reduce((most, { p95Seconds }) => Math.max(most, p95Seconds ?? 0), 1);
  const share = (seconds: number | null): string => `${(100 * Math.log1p(seconds ?? 0)) / Math.log1p(longest)}%`;
  return [
    { title: 'Class', cell: ({ storageClass }) => <strong>{storageClass ?? 'none'}</strong> },
    { title: 'Driver', cell: ({ driver }) => driver ?? 'unknown' },
    { title: 'Kind', cell: ({ kind }) => sentence(kind) },
    { title: 'Count', kind: 'numeric', cell: ({ count }) => formatCount(count) },
    {
      title: 'Refused',
      kind: 'numeric',
      cell: ({ failed, failureRate }) =>
        failed > 0 ? `${failed} (${Number(((failureRate ?? 0) * 100).toPrecision(2))}%)` : '0',
    },
    { title: 'Median', kind: 'numeric', cell: ({ medianSeconds }) => time(medianSeconds) },
    { title: '95th percentile', kind: 'numeric', cell: ({ p95Seconds }) => time(p95Seconds) },
    {
      title: 'Median and 95th, logarithmic',
      kind: 'wide',
      cell: ({ medianSeconds, p95Seconds }) => (
        <span className="spread" aria-hidden>
          <span style={{ width: share(p95Seconds) }} />
          <span style={{ width: share(medianSeconds) }} />
        </span>
      ),
    },
  ];
}

export function Durations({ filters }: { filters: Record<string, string> }): ReactNode {
  const query = useApi('/v1/stats', { query: filters, steady: true, refetchInterval: REPORT_REFRESH_INTERVAL });
  return (
    <Panel title="Durations by class and driver" aside={<CsvButton report="durations" filters={filters} />}>
      <Loaded query={query} what="durations">
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="No operations">No resize or modify matches. Try a longer period.</Empty>
          ) : (
            <Table
              label="Durations"
              columns={columnsFor(items)}
              rows={items}
              keyOf={({ kind, driver, storageClass }) => [kind, driver, storageClass].join()}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}
