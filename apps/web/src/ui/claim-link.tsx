import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ClaimPath } from '../api/types.js';
import { claimUrl, withQuery } from '../links.js';

/** `uid` picks one of the claims that have borne the name. */
export function ClaimLink({ claim, uid }: { claim: ClaimPath; uid?: string }): ReactNode {
  return (
    <Link className="name" to={withQuery(claimUrl(claim), { uid })}>
      <span className="muted">{claim.namespace}/</span>
      {claim.name}
    </Link>
  );
}
