import type { ReactNode } from 'react';
import type { Cluster } from '../api/types.js';
import { Time } from '../ui/time.js';
import { hearingOf } from './hearing.js';

/** Says so when what is shown of a cluster is not its present. */
export function ClusterNotice({ cluster }: { cluster?: Cluster }): ReactNode {
  const hearing = cluster && hearingOf(cluster);
  if (!cluster || cluster.demo || hearing === 'heard' || hearing === 'starting') return null;
  const standing = { unheard: 'is not being heard', recording: 'is an imported recording', retired: 'is retired' };
  return (
    <p className="note" data-tone={hearing === 'unheard' ? 'warning' : 'neutral'}>
      <strong>
        {cluster.name} {hearing && standing[hearing]}.
      </strong>{' '}
      {cluster.watermark && (
        <>
          Nothing is known after <Time at={cluster.watermark} />.
        </>
      )}{' '}
      {cluster.lastError}
    </p>
  );
}
