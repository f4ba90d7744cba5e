import { Button, Modal, NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode, SubmitEvent } from 'react';
import { api } from '../api/client.js';
import { useChange } from '../api/queries.js';
import type { Schemas } from '../api/types.js';
import { Failure } from '../ui/states.js';

type Matchers = Schemas['Silence']['matchers'];

export const MATCHER_NAMES: Record<keyof Matchers, string> = {
  cluster: 'Cluster',
  namespace: 'Namespace',
  claim: 'Claim',
  rule: 'Rule',
  storageClass: 'Storage class',
  driver: 'Driver',
  labelSelector: 'Labels',
  severity: 'Severity',
};

const DURATIONS = Object.entries({
  '1h': '1 hour',
  '4h': '4 hours',
  '24h': '1 day',
  '3d': '3 days',
  '7d': '1 week',
  '30d': '30 days',
});

interface SilenceProps {
  /** Fills the fields in. Clearing one widens the silence. */
  matchers?: Matchers;
  onClose: () => void;
}

export function SilenceDialog({ opened, ...form }: SilenceProps & { opened: boolean }): ReactNode {
  return (
    <Modal
      opened={opened}
      onClose={form.onClose}
      title={<strong>Silence alerts</strong>}
      closeButtonProps={{ 'aria-label': 'Close' }}
      transitionProps={{ duration: 0 }}
    >
      <SilenceForm {...form} />
    </Modal>
  );
}

function SilenceForm({ matchers, onClose }: SilenceProps): ReactNode {
  const create = useChange((form: FormData) => {
    const filled = [...form].map(([name, value]) => [name, (value as string).trim()]).filter(([, value]) => value);
    const { duration, reason = '', ...given } = Object.fromEntries(filled) as Record<string, string>;
    return api.POST('/v1/silences', { body: { duration, reason, matchers: given } });
  });
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    create.mutate(new FormData(event.currentTarget), { onSuccess: onClose });
  };
  const names = Object.keys(matchers ?? MATCHER_NAMES) as (keyof Matchers)[];
  return (
    <form className="stack" onSubmit={submit}>
      <p className="muted">Alerts that match all of these are held back. The anomalies are still recorded and shown.</p>
      <div className="pairs">
        {names.map((name) => (
          <TextInput
            key={name}
            name={name}
            label={MATCHER_NAMES[name]}
            placeholder="Any"
            defaultValue={matchers?.[name]}
          />
        ))}
      </div>
      <NativeSelect
        name="duration"
        label="For"
        defaultValue="4h"
        data={DURATIONS.map(([value, label]) => ({ value, label }))}
      />
      <TextInput name="reason" label="Reason" required withAsterisk={false} data-autofocus />
      <Failure error={create.error} />
      <div className="row">
        <Button type="submit" loading={create.isPending}>
          Create silence
        </Button>
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
      </div>
    </form>
  );
}
