import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { CLAIM, useApi } from '../api/queries.js';
import type { ClaimDetail } from '../api/types.js';
import { describeSize } from '../claims/claim-state.js';
import { sentence } from '../format.js';
import { describeChange, STEP_NAMES } from '../operations/wording.js';
import { useFilters, useParameter } from '../ui/filters.js';
import { Panel } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import { SeverityTag, Tag } from '../ui/tags.js';
import { TimeFilter } from '../ui/time-filter.js';
import { Time } from '../ui/time.js';
import { ClaimFacts } from './claim-facts.js';
import { useClaim } from './claim-view.js';
import { ObjectText } from './object-text.js';

const HOUR = 3_600_000;
const SHORTCUTS = { 'An hour ago': HOUR, 'A day ago': 24 * HOUR, 'A week ago': 7 * 24 * HOUR };

export function SnapshotTab(): ReactNode {
  const { path } = useClaim();
  const [, setAt] = useParameter('at');
  const query = useFilters('at', 'uid');
  return (
    <>
      <div className="row fields">
        <TimeFilter name="at" label="The claim as it was at" />
        {Object.entries(SHORTCUTS).map(([label, age]) => (
          <Button key={label} variant="default" onClick={() => setAt(new Date(Date.now() - age).toISOString())}>
            {label}
          </Button>
        ))}
      </div>
      <Loaded query={useApi(CLAIM, { path, query, steady: true })} what="the claim at that time">
        {(claim) => <Snapshot claim={claim} />}
      </Loaded>
    </>
  );
}

function Snapshot({ claim }: { claim: ClaimDetail }): ReactNode {
  const { at, openAnomalies, runningOperations } = claim;
  const objects = Object.entries({
    PersistentVolumeClaim: claim,
    PersistentVolume: claim.volume,
    StorageClass: claim.class,
    VolumeAttributesClass: claim.attributesClass,
  });
  return (
    <>
      <Panel
        title={
          <>
            {at ? <Time at={at} /> : 'Latest'}: {describeSize(claim)}
          </>
        }
      >
        <div className="padded stack tight">
          {openAnomalies.map(({ id, severity, summary }) => (
            <p key={id}>
              <SeverityTag severity={severity} /> {summary}
            </p>
          ))}
          {runningOperations.map((operation) => (
            <p key={operation.id}>
              <Tag tone="info">{STEP_NAMES[operation.step]}</Tag> {sentence(operation.kind)} {describeChange(operation)}
            </p>
          ))}
          {openAnomalies.length + runningOperations.length === 0 && (
            <p>No open anomaly, and no resize or modify under way.</p>
          )}
          {objects.map(
            ([kind, held]) => held && <ObjectText key={kind} label={`The whole ${kind}`} object={held.object} />,
          )}
        </div>
      </Panel>
      <div className="side-by-side">
        <ClaimFacts claim={claim} />
      </div>
    </>
  );
}
