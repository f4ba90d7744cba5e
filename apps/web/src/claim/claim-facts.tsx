import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ClaimDetail } from '../api/types.js';
import { describeLocation } from '../claims/claim-state.js';
import { withQuery } from '../links.js';
import { Facts } from '../ui/facts.js';
import { Panel } from '../ui/panel.js';
import { Time } from '../ui/time.js';

const code = (text: string | null | undefined): ReactNode => text && <code>{text}</code>;

const pairs = (map: Record<string, string> = {}): ReactNode =>
  Object.keys(map).length > 0 && <pre>{Object.entries(map).map(([key, value]) => `${key}=${value}\n`)}</pre>;

export function ClaimFacts({ claim }: { claim: ClaimDetail }): ReactNode {
  const { cluster, namespace, statefulSet, volume, class: storageClass, attributesClass, pods } = claim;
  const { volumeAttributesClass: wanted, currentVolumeAttributesClass: current } = claim;
  const sections: Record<string, Record<string, ReactNode>> = {
    Claim: {
      Phase: claim.phase,
      Request: claim.request,
      Capacity: claim.capacity,
      'Resize status': claim.resizeStatus,
      Attributes: wanted === current ? wanted : `${current ?? 'none'} → ${wanted ?? 'none'}`,
      Parameters: pairs(attributesClass?.parameters),
      'Modify status': claim.modifyStatus === '' ? 'blank' : claim.modifyStatus,
      Conditions: claim.conditions.join(', '),
      Access: claim.accessModes.join(', '),
      StatefulSet: statefulSet && (
        <Link to={withQuery('/claims', { cluster, namespace, statefulSet })}>{statefulSet}</Link>
      ),
      Pods:
        pods.length > 0 &&
        pods.map(({ uid, name, node, phase }) => (
          <p key={uid}>
            {name}{' '}
            <span className="muted">
              {phase}
              {node && ` on ${node}`}
            </span>
          </p>
        )),
      Created: claim.createdAt && <Time at={claim.createdAt} />,
      'First seen': <Time at={claim.firstSeenAt} />,
      UID: code(claim.uid),
    },
    Volume: {
      Name: code(claim.volumeName) ?? 'none yet',
      Size: volume?.capacity,
      Driver: claim.driver,
      'Migrated from': claim.migrated && volume?.inTreePlugin,
      Disk: code(claim.diskId),
      Location: describeLocation(claim),
      'Reclaim policy': claim.reclaimPolicy,
    },
    'Storage class': {
      Name: `${claim.storageClass ?? 'none'}${storageClass?.deletedAt ? ' (deleted)' : ''}`,
      Provisioner: storageClass?.provisioner,
      Expansion: storageClass && (storageClass.allowVolumeExpansion ? 'Allowed' : 'Forbidden'),
      Parameters: pairs(storageClass?.parameters),
    },
  };
  return (
    <div className="stack">
      {Object.entries(sections).map(([title, facts]) => (
        <Panel key={title} title={title}>
          <div className="padded">
            <Facts facts={facts} />
          </div>
        </Panel>
      ))}
    </div>
  );
}
