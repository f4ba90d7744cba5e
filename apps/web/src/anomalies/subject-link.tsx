import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Anomaly, ClaimPath } from '../api/types.js';
import { claimUrl } from '../links.js';

export const claimOf = ({ cluster, subject: { kind, namespace, name } }: Anomaly): ClaimPath | undefined =>
  kind === 'PersistentVolumeClaim' ? { cluster, namespace: namespace ?? '', name } : undefined;

export const anomalyUrl = ({ id }: Anomaly): string => `/anomalies/${encodeURIComponent(id)}`;

/** An open anomaly of a claim leads to the claim's page, which shows it on top. Any other has its own. */
export function SubjectLink({ anomaly }: { anomaly: Anomaly }): ReactNode {
  const claim = claimOf(anomaly);
  const { kind, namespace, name } = anomaly.subject;
  return (
    <Link className="name" to={claim && anomaly.state === 'open' ? claimUrl(claim) : anomalyUrl(anomaly)}>
      <span className="muted">
        {!claim && `${kind} `}
        {namespace && `${namespace}/`}
      </span>
      {name}
    </Link>
  );
}
