import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { HandlingTags, useAlertStatus } from '../anomalies/alert-status.js';
import { SubjectLink } from '../anomalies/subject-link.js';
import { useApi } from '../api/queries.js';
import type { Anomaly, Schemas, Severity } from '../api/types.js';
import { formatCount, sentence } from '../format.js';
import { withQuery } from '../links.js';
import { Empty } from '../ui/states.js';
import { SeverityTag } from '../ui/tags.js';
import { Ago } from '../ui/time.js';

const EXAMPLES_PER_CAUSE = 3;

export function Causes({ causes }: { causes: Schemas['RuleCount'][] }): ReactNode {
  // A query for each severity, so that a flood of one cannot crowd out the others.
  const useOpen = (severity: Severity): Anomaly[] => {
    const enabled = causes.some((cause) => cause.severity === severity);
    return useApi('/v1/anomalies', { query: { state: 'open', severity, limit: 50 }, enabled }).data?.items ?? [];
  };
  const open = [...useOpen('critical'), ...useOpen('warning'), ...useOpen('info')];
  const groups = causes.map((cause) => ({
    ...cause,
    examples: open
      .filter(({ rule, severity }) => rule === cause.rule && severity === cause.severity)
      .slice(0, EXAMPLES_PER_CAUSE),
  }));
  const statusOf = useAlertStatus(groups.flatMap(({ examples }) => examples));
  if (causes.length === 0) {
    return <Empty title="No open anomalies">Nothing is stuck or inconsistent in what has been recorded.</Empty>;
  }
  return (
    <ul className="rows">
      {groups.map(({ rule, severity, count, examples }) => (
        <li key={rule + severity} className="padded cause">
          <h3 className="row">
            <SeverityTag severity={severity} />
            {sentence(rule)}
            {count > 1 && <span className="muted">× {formatCount(count)}</span>}
          </h3>
          <ul>
            {examples.map((anomaly) => (
              <li key={anomaly.id}>
                <div className="row apart">
                  <span className="row">
                    <SubjectLink anomaly={anomaly} />
                    <HandlingTags status={statusOf(anomaly)} />
                  </span>
                  <span className="muted small">
                    {anomaly.cluster} · <Ago at={anomaly.since ?? anomaly.openedAt} />
                  </span>
                </div>
                <p className="muted small">{anomaly.summary}</p>
              </li>
            ))}
          </ul>
          {count > examples.length && open.length > 0 && (
            <Link to={withQuery('/anomalies', { rule, severity })}>All {formatCount(count)}</Link>
          )}
        </li>
      ))}
    </ul>
  );
}
