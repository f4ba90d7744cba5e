import type { ReactNode } from 'react';
import { Filters, PeriodFilter, PLACE_FILTERS, useFilters } from '../ui/filters.js';
import { Panel, View } from '../ui/panel.js';
import { CsvButton, type Report } from './csv-button.js';
import { Durations } from './durations.js';
import { Growth } from './growth.js';

const OTHER_REPORTS: [Report, string, string][] = [
  ['operations', 'Operations', 'Each resize and modify, with its duration, errors and who asked'],
  ['anomalies', 'Anomalies', 'Each anomaly, open or resolved'],
  ['changes', 'Changes', 'Each changed field, creation and deletion, with its actor'],
  ['inventory', 'Inventory', 'Each claim now, with its disk id, class parameters, zones and reclaim policy'],
];

export function ReportsView(): ReactNode {
  const filters = useFilters(...PLACE_FILTERS, 'since', 'until');
  return (
    <View title="Reports" lead="Each chart and download follows the filters.">
      <Filters>
        <PeriodFilter />
      </Filters>
      <Durations filters={filters} />
      <div className="with-aside">
        <Growth filters={filters} />
        <Panel title="More downloads">
          <ul className="rows">
            {OTHER_REPORTS.map(([report, title, description]) => (
              <li key={report} className="padded">
                <div className="row apart">
                  <h3>{title}</h3>
                  <CsvButton report={report} filters={filters} />
                </div>
                <p className="muted small">{description}</p>
              </li>
            ))}
          </ul>
        </Panel>
      </div>
    </View>
  );
}
