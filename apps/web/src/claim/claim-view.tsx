import { Fragment, type ReactNode } from 'react';
import { Link, NavLink, Outlet, useOutletContext, useParams } from 'react-router';
import { CLAIM, useApi, useCluster } from '../api/queries.js';
import type { ClaimDetail, ClaimPath } from '../api/types.js';
import { describeLocation, describeSize, PhaseTag } from '../claims/claim-state.js';
import { ClusterNotice } from '../clusters/cluster-notice.js';
import { formatDay } from '../format.js';
import { claimUrl, withQuery } from '../links.js';
import { useFilters } from '../ui/filters.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import './claim.css';

const TABS = { Timeline: '', Versions: '/versions', 'At a time': '/snapshot', Preflight: '/preflight' };

interface ClaimContext {
  claim: ClaimDetail;
  path: ClaimPath;
  /** The address of a tab, for the same claim even where its name was used twice. */
  tabUrl: (tab: string, query?: Record<string, string>) => string;
}

export const useClaim = (): ClaimContext => useOutletContext();

export function ClaimView(): ReactNode {
  const { cluster = '', namespace = '', name = '' } = useParams();
  const path = { cluster, namespace, name };
  const query = useFilters('uid');
  const tabUrl: ClaimContext['tabUrl'] = (tab, more) => withQuery(claimUrl(path) + tab, { ...query, ...more });
  const detail = useApi(CLAIM, { path, query });
  return (
    <div className="stack">
      <title>{`${namespace}/${name} · voltrail`}</title>
      <header className="claim-head">
        <div>
          <nav className="muted small" aria-label="Breadcrumb">
            <Link to={withQuery('/claims', { cluster })}>{cluster}</Link> /{' '}
            <Link to={withQuery('/claims', { cluster, namespace })}>{namespace}</Link>
          </nav>
          <div className="row">
            <h1>{name}</h1>
            {detail.data && <PhaseTag claim={detail.data} />}
            {detail.data && <Essentials claim={detail.data} />}
          </div>
        </div>
        <nav className="tabs" aria-label="Claim">
          {Object.entries(TABS).map(([label, tab]) => (
            <NavLink key={label} to={tabUrl(tab)} end>
              {label}
            </NavLink>
          ))}
        </nav>
      </header>
      <ClusterNotice cluster={useCluster(cluster)} />
      <Loaded query={detail} what="the claim">
        {(claim) => (
          <>
            <Incarnations claim={claim} />
            <Outlet key={claim.uid} context={{ claim, path, tabUrl } satisfies ClaimContext} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Essentials({ claim }: { claim: ClaimDetail }): ReactNode {
  const essentials = [describeSize(claim), claim.storageClass, claim.driver, describeLocation(claim)];
  return <span className="muted">{essentials.filter(Boolean).join(' · ')}</span>;
}

function Incarnations({ claim }: { claim: ClaimDetail }): ReactNode {
  const others = claim.incarnations.filter(({ uid }) => uid !== claim.uid);
  if (others.length === 0 && !claim.deletedAt) return null;
  return (
    <p className="note" data-tone="neutral">
      {claim.deletedAt && (
        <>
          This claim {claim.ending === 'deleted' ? 'was deleted' : 'was found to be gone'} on{' '}
          <Time at={claim.deletedAt} />.{' '}
        </>
      )}
      {others.length > 0 && `${others.length === 1 ? 'Another claim has' : 'Other claims have'} borne this name: `}
      {others.map(({ uid, createdAt, firstSeenAt, deletedAt }, index) => (
        <Fragment key={uid}>
          {index > 0 && ', '}
          <Link to={withQuery(claimUrl(claim), { uid })} title={uid}>
            {formatDay(createdAt ?? firstSeenAt)} to {deletedAt ? formatDay(deletedAt) : 'now'}
          </Link>
        </Fragment>
      ))}
    </p>
  );
}
