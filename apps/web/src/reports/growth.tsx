import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../api/queries.js';
import type { Schemas } from '../api/types.js';
import { formatBytes, formatCount } from '../format.js';
import { withQuery } from '../links.js';
import { Panel } from '../ui/panel.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { useFirst } from '../ui/use-first.js';
import { CsvButton } from './csv-button.js';
import { REPORT_REFRESH_INTERVAL } from './refresh.js';
import './reports.css';

type Stats = Omit<Schemas['CapacityStats'], 'storageClass' | 'claimsAtStart'>;

const keyOf = ({ cluster, namespace }: Stats): string => `${cluster}/${namespace}`;

/** The API splits a namespace by class. Greatest growth first. */
function byNamespace(rows: Stats[]): Stats[] {
  const sums = new Map<string, Stats>();
  for (const row of rows) {
    const sum = sums.get(keyOf(row));
    if (!sum) sums.set(keyOf(row), { ...row });
    else
      for (const field of ['claimsAtEnd', 'bytesAtStart', 'bytesAtEnd', 'growthBytes'] as const)
        sum[field] += row[field];
  }
  return [...sums.values()].sort((a, b) => b.growthBytes - a.growthBytes);
}

export function Growth({ filters }: { filters: Record<string, string> }): ReactNode {
  const query = useApi('/v1/stats/capacity', {
    query: filters,
    steady: true,
    refetchInterval: REPORT_REFRESH_INTERVAL,
  });
  return (
    <Panel title="Growth by namespace" aside={<CsvButton report="capacity" filters={filters} />}>
      <Loaded query={query} what="growth">
        {({ items }) =>
          items.length === 0 ? <Empty title="No claims match" /> : <GrowthTable all={byNamespace(items)} />
        }
      </Loaded>
    </Panel>
  );
}

function GrowthTable({ all }: { all: Stats[] }): ReactNode {
  const [rows, more] = useFirst(all, 15);
  const largest = rows.reduce((most, { bytesAtEnd }) => Math.max(most, bytesAtEnd), 1);
  const share = (bytes: number): string => `${(100 * Math.max(0, bytes)) / largest}%`;
  const columns: Column<Stats>[] = [
    {
      title: 'Namespace',
      cell: ({ cluster, namespace }) => (
        <Link className="name" to={withQuery('/claims', { cluster, namespace })}>
          <span className="muted">{cluster}/</span>
          {namespace}
        </Link>
      ),
    },
    { title: 'Claims', kind: 'numeric', cell: ({ claimsAtEnd }) => formatCount(claimsAtEnd) },
    { title: 'At start', kind: 'numeric', cell: ({ bytesAtStart }) => formatBytes(bytesAtStart) },
    { title: 'At end', kind: 'numeric', cell: ({ bytesAtEnd }) => formatBytes(bytesAtEnd) },
    {
      title: 'Growth',
      kind: 'numeric',
      cell: ({ growthBytes }) => (
        <strong>
          {growthBytes > 0 && '+'}
          {formatBytes(growthBytes)}
        </strong>
      ),
    },
    {
      title: 'Growth, within the size at end',
      kind: 'wide',
      cell: ({ bytesAtEnd, growthBytes }) => (
        <span className="spread" aria-hidden>
          <span style={{ width: share(bytesAtEnd) }} />
          <span style={{ width: share(growthBytes) }} />
        </span>
      ),
    },
  ];
  return (
    <>
      <Table label="Growth" columns={columns} rows={rows} keyOf={keyOf} />
      {more}
    </>
  );
}
