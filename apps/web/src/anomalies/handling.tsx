import { Button } from '@mantine/core';
import { IconBellOff, IconUserCheck } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../api/client.js';
import { useChange, useMayOperate } from '../api/queries.js';
import type { Anomaly } from '../api/types.js';
import { SilenceDialog } from '../silences/silence-dialog.js';
import { Failure } from '../ui/states.js';
import { Ago, Time } from '../ui/time.js';
import type { AlertStatus } from './alert-status.js';
import { claimOf } from './subject-link.js';

interface HandlingProps {
  anomaly: Anomaly;
  status?: AlertStatus;
}

export function HandlingButtons({ anomaly, status }: HandlingProps): ReactNode {
  const [silencing, setSilencing] = useState(false);
  const acknowledged = Boolean(status?.acknowledgement);
  const request = { params: { path: { id: anomaly.id } } };
  const toggle = useChange(async () =>
    acknowledged
      ? api.DELETE('/v1/anomalies/{id}/acknowledgement', request)
      : api.PUT('/v1/anomalies/{id}/acknowledgement', { ...request, body: {} }),
  );
  if (!useMayOperate()) return null;
  const { cluster, rule, subject } = anomaly;
  const matchers = { cluster, namespace: subject.namespace ?? undefined, claim: claimOf(anomaly)?.name, rule };
  return (
    <div className="row">
      <Failure error={toggle.error} />
      <Button variant="default" leftSection={<IconUserCheck aria-hidden />} onClick={() => toggle.mutate()}>
        {acknowledged ? 'Withdraw' : 'Acknowledge'}
      </Button>
      <Button variant="default" leftSection={<IconBellOff aria-hidden />} onClick={() => setSilencing(true)}>
        Silence
      </Button>
      <SilenceDialog opened={silencing} matchers={matchers} onClose={() => setSilencing(false)} />
    </div>
  );
}

export function HandlingNotes({ status }: { status?: AlertStatus }): ReactNode {
  const { acknowledgement, silencedUntil, silences: [silence] = [] } = status ?? {};
  return (
    <>
      {acknowledgement && (
        <p className="small">
          <strong>Acknowledged</strong> by {acknowledgement.author} <Ago at={acknowledgement.createdAt} />
          {acknowledgement.comment && `: ${acknowledgement.comment}`}
        </p>
      )}
      {silencedUntil && (
        <p className="small">
          <Link to="/silences">Silenced</Link> until <Time at={silencedUntil} />
          {silence && ` by ${silence.author}: ${silence.reason}`}
        </p>
      )}
    </>
  );
}
