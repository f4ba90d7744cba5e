import type { ReactNode } from 'react';
import { PAGE_SIZE, useApi } from '../api/queries.js';
import type { Anomaly } from '../api/types.js';
import { sentence } from '../format.js';
import { CsvButton } from '../reports/csv-button.js';
import { ChoiceFilter, Filters, PeriodFilter, PLACE_FILTERS, TextFilter, useFilters } from '../ui/filters.js';
import { List } from '../ui/list.js';
import { View } from '../ui/panel.js';
import type { Column } from '../ui/table.js';
import { SEVERITIES, SeverityTag, Tag } from '../ui/tags.js';
import { Time } from '../ui/time.js';
import { HandlingTags, useAlertStatus } from './alert-status.js';
import { SubjectLink } from './subject-link.js';

export function AnomaliesView(): ReactNode {
  const { state = 'open', ...others } = useFilters(
    ...PLACE_FILTERS,
    'state',
    'severity',
    'rule',
    'driver',
    'since',
    'until',
  );
  const filters = state === 'any' ? others : { ...others, state };
  const query = useApi('/v1/anomalies', {
    query: { ...filters, ...useFilters('cursor'), limit: PAGE_SIZE },
    steady: true,
  });
  const statusOf = useAlertStatus(query.data?.items ?? []);
  const openRules = useApi('/v1/summary').data?.anomalies.byRule ?? [];
  const rules = [...openRules, ...(query.data?.items ?? [])].map(({ rule }) => rule).sort();
  const columns: Column<Anomaly>[] = [
    {
      title: 'Anomaly',
      cell: (anomaly) => (
        <>
          <SubjectLink anomaly={anomaly} />
          <p className="muted small">{anomaly.summary}</p>
        </>
      ),
    },
    { title: 'Severity', cell: ({ severity }) => <SeverityTag severity={severity} /> },
    { title: 'Cause', kind: 'roomy', cell: ({ rule }) => sentence(rule) },
    { title: 'Cluster', kind: 'roomy', cell: ({ cluster }) => cluster },
    { title: 'Since', cell: ({ since, openedAt }) => <Time at={since ?? openedAt} /> },
    {
      title: 'State',
      cell: (anomaly) => (
        <span className="row">
          {anomaly.resolvedAt ? <Tag tone="good">Resolved</Tag> : 'Open'}
          <HandlingTags status={statusOf(anomaly)} />
        </span>
      ),
    },
  ];
  return (
    <View title="Anomalies" actions={<CsvButton report="anomalies" filters={filters} />}>
      <Filters more={<TextFilter name="driver" label="Driver" />}>
        <ChoiceFilter name="state" label="State" unset="Open" choices={['resolved', 'any']} />
        <ChoiceFilter name="severity" label="Severity" choices={SEVERITIES} />
        <ChoiceFilter name="rule" label="Cause" choices={rules} />
        <PeriodFilter />
      </Filters>
      <List
        what="anomalies"
        query={query}
        columns={columns}
        keyOf={({ id }) => id}
        whenNone="None is open. Nothing is stuck or inconsistent in what has been recorded."
      />
    </View>
  );
}
