import type { ReactNode } from 'react';
import { PAGE_SIZE, useApi } from '../api/queries.js';
import type { Operation } from '../api/types.js';
import { sentence } from '../format.js';
import { claimPathOf } from '../links.js';
import { CsvButton } from '../reports/csv-button.js';
import { Actor } from '../ui/actor.js';
import { ClaimLink } from '../ui/claim-link.js';
import { ChoiceFilter, Filters, PeriodFilter, PLACE_FILTERS, TextFilter, useFilters } from '../ui/filters.js';
import { List } from '../ui/list.js';
import { View } from '../ui/panel.js';
import type { Column } from '../ui/table.js';
import { OUTCOMES, OutcomeTag } from '../ui/tags.js';
import { Time } from '../ui/time.js';
import { Elapsed, Progress } from './progress.js';
import { describeChange } from './wording.js';

const COLUMNS: Column<Operation>[] = [
  {
    title: 'Claim',
    cell: ({ cluster, claim, claimUid }) => <ClaimLink claim={claimPathOf(cluster, claim)} uid={claimUid} />,
  },
  { title: 'Cluster', kind: 'roomy', cell: ({ cluster }) => cluster },
  {
    title: 'Change',
    cell: (operation) => (
      <>
        <span className="muted">{sentence(operation.kind)}</span> {describeChange(operation)}
      </>
    ),
  },
  { title: 'Outcome', cell: ({ outcome }) => <OutcomeTag outcome={outcome} /> },
  { title: 'Steps', cell: (operation) => <Progress operation={operation} /> },
  { title: 'Duration', kind: 'numeric', cell: (operation) => <Elapsed operation={operation} /> },
  { title: 'Requested', cell: ({ startedAt }) => <Time at={startedAt} /> },
  { title: 'By', kind: 'wide', cell: ({ actor }) => <Actor actor={actor} brief /> },
];

export function OperationsView(): ReactNode {
  const filters = useFilters(...PLACE_FILTERS, 'kind', 'outcome', 'driver', 'actor', 'since', 'until');
  const query = { ...filters, ...useFilters('cursor'), limit: PAGE_SIZE };
  return (
    <View
      title="Operations"
      lead="Every resize and modify, newest first."
      actions={<CsvButton report="operations" filters={filters} />}
    >
      <Filters
        more={
          <>
            <TextFilter name="driver" label="Driver" />
            <TextFilter name="actor" label="User or tool" />
          </>
        }
      >
        <ChoiceFilter name="outcome" label="Outcome" choices={Object.keys(OUTCOMES)} />
        <ChoiceFilter name="kind" label="Kind" choices={['resize', 'modify']} />
        <PeriodFilter />
      </Filters>
      <List
        what="operations"
        query={useApi('/v1/operations', { query, steady: true })}
        columns={COLUMNS}
        keyOf={({ id }) => id}
        whenNone="A resize or modify appears here as soon as someone changes a claim's size or attributes class."
      />
    </View>
  );
}
