import type { ReactNode } from 'react';
import { PAGE_SIZE, useApi } from '../api/queries.js';
import type { Claim } from '../api/types.js';
import { CsvButton } from '../reports/csv-button.js';
import { ClaimLink } from '../ui/claim-link.js';
import { ChoiceFilter, Filters, PLACE_FILTERS, TextFilter, useFilters } from '../ui/filters.js';
import { List } from '../ui/list.js';
import { View } from '../ui/panel.js';
import type { Column } from '../ui/table.js';
import { ClaimState, describeLocation, describeSize } from './claim-state.js';

const COLUMNS: Column<Claim>[] = [
  { title: 'Claim', cell: (claim) => <ClaimLink claim={claim} uid={claim.deletedAt ? claim.uid : undefined} /> },
  { title: 'State', cell: (claim) => <ClaimState claim={claim} /> },
  { title: 'Size', kind: 'numeric', cell: (claim) => <span className="figure">{describeSize(claim)}</span> },
  { title: 'Cluster', kind: 'roomy', cell: ({ cluster }) => cluster },
  { title: 'Class', cell: ({ storageClass }) => storageClass },
  { title: 'Driver', cell: ({ driver }) => driver && <span className="muted">{driver}</span> },
  {
    title: 'Location',
    cell: (claim) => describeLocation(claim) && <span className="muted">{describeLocation(claim)}</span>,
  },
];

export function ClaimsView(): ReactNode {
  const filters = useFilters(...PLACE_FILTERS, 'search', 'phase', 'driver');
  const { deleted } = useFilters('deleted');
  const query = { ...filters, ...useFilters('cursor'), deleted, limit: PAGE_SIZE };
  return (
    // The inventory holds no deleted claims, so it would not be the list on show.
    <View title="Claims" actions={!deleted && <CsvButton report="inventory" filters={filters} />}>
      <Filters more={<TextFilter name="driver" label="Driver" />}>
        <TextFilter name="search" label="Search" placeholder="Claim, volume or disk id" />
        <ChoiceFilter name="phase" label="Phase" choices={['Bound', 'Pending', 'Lost']} />
        <ChoiceFilter
          name="deleted"
          label="Deleted claims"
          unset="Hidden"
          choices={{ true: 'Included', only: 'Only those' }}
        />
      </Filters>
      <List
        what="claims"
        query={useApi('/v1/claims', { query, steady: true })}
        columns={COLUMNS}
        keyOf={({ cluster, uid }) => cluster + uid}
        whenNone="Claims appear once a cluster has been listed. The overview says whether each cluster is being heard."
      />
    </View>
  );
}
