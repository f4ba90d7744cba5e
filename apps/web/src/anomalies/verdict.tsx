import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Anomaly, Timeline } from '../api/types.js';
import { formatDuration, sentence } from '../format.js';
import { OperationDetail } from '../operations/operation-detail.js';
import { currentStep, describeStanding } from '../operations/wording.js';
import { SeverityTag, Tag } from '../ui/tags.js';
import { Ago, Time } from '../ui/time.js';
import { useAlertStatus } from './alert-status.js';
import './anomalies.css';
import { operationOf } from './concern.js';
import { Diagnosis } from './diagnosis.js';
import { HandlingButtons, HandlingNotes } from './handling.js';
import { Remedy } from './remedy.js';
import { anomalyUrl } from './subject-link.js';

/** An anomaly in the order in which someone on call asks: where did it stop, why, and what now? */
export function Verdict({ anomaly, timeline }: { anomaly: Anomaly; timeline?: Timeline }): ReactNode {
  const { rule, severity, since, openedAt, resolvedAt } = anomaly;
  const status = useAlertStatus([anomaly])(anomaly);
  const operation = timeline && operationOf(anomaly, timeline.operations);
  const stopped = !resolvedAt && operation && currentStep(operation) && !rule.endsWith('not-cleared');
  return (
    <section className="panel verdict" data-tone={resolvedAt ? 'good' : severity}>
      <header className="stack tight">
        <div className="row apart">
          <div>
            <h2>{stopped ? describeStanding(operation, true) : sentence(rule)}</h2>
            <div className="row small muted">
              {resolvedAt ? <Tag tone="good">Resolved</Tag> : <SeverityTag severity={severity} />}
              <Link className="muted" to={anomalyUrl(anomaly)}>
                <code>{rule}</code>
              </Link>
              <span>
                since <Time at={since ?? openedAt} />,{' '}
                {resolvedAt ? (
                  `for ${formatDuration(Date.parse(resolvedAt) - Date.parse(since ?? openedAt))}`
                ) : (
                  <Ago at={since ?? openedAt} />
                )}
              </span>
            </div>
          </div>
          {!resolvedAt && <HandlingButtons anomaly={anomaly} status={status} />}
        </div>
        <p className="summary">{anomaly.summary}</p>
        <HandlingNotes status={status} />
      </header>
      {operation && <OperationDetail operation={operation} timeline={timeline} withFailures={false} />}
      <div className="verdict-body">
        <div className="padded">
          <Remedy anomaly={anomaly} />
        </div>
        <div className="padded">
          <Diagnosis anomaly={anomaly} />
        </div>
      </div>
    </section>
  );
}
