import { Button, TextInput } from '@mantine/core';
import type { ReactNode, SubmitEvent } from 'react';
import { useNavigate } from 'react-router';
import { RemedySteps } from '../anomalies/remedy.js';
import { CLAIM, useApi } from '../api/queries.js';
import type { Schemas } from '../api/types.js';
import { formatDuration } from '../format.js';
import { Copyable } from '../ui/copyable.js';
import { useFilters } from '../ui/filters.js';
import { Panel } from '../ui/panel.js';
import { Empty, Loaded } from '../ui/states.js';
import { useClaim } from './claim-view.js';

type Preflight = Schemas['Preflight'];

export function PreflightTab(): ReactNode {
  const { claim, path, tabUrl } = useClaim();
  const navigate = useNavigate();
  const wish = useFilters('size', 'volumeAttributesClass');
  const asked = Object.keys(wish).length > 0;
  const answer = useApi(`${CLAIM}/preflight`, { path, query: wish, enabled: asked && !claim.deletedAt });
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    void navigate(
      tabUrl('/preflight', Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>),
    );
  };
  if (claim.deletedAt) return <Empty title="A claim that is gone cannot be changed" />;
  return (
    <>
      <form key={JSON.stringify(wish)} className="row fields" onSubmit={submit}>
        <TextInput name="size" label="New size" placeholder={`Now ${claim.request}`} defaultValue={wish.size} />
        <TextInput
          name="volumeAttributesClass"
          label="New attributes class"
          placeholder={`Now ${claim.volumeAttributesClass ?? 'none'}`}
          autoCapitalize="none"
          defaultValue={wish.volumeAttributesClass}
        />
        <Button type="submit">Check</Button>
      </form>
      {asked ? (
        <Loaded query={answer} what="the preflight">
          {(preflight) => <Answer preflight={preflight} />}
        </Loaded>
      ) : (
        <Panel>
          <Empty title="Will it work?">
            Give a size or an attributes class to see what stands in its way, what to expect, and how long it took
            before. Nothing is changed.
          </Empty>
        </Panel>
      )}
    </>
  );
}

function describePrecedent({
  kind,
  succeeded,
  infeasible,
  medianSeconds,
  longestSeconds,
}: Preflight['precedents'][number]): string {
  if (succeeded + infeasible === 0) return `No earlier ${kind} of this class is on record.`;
  const counts = `Of this class's latest ${kind} operations, ${succeeded} succeeded and ${infeasible} met a refusal.`;
  if (medianSeconds === null || longestSeconds === null) return counts;
  return `${counts} The median took ${formatDuration(medianSeconds * 1000)}, the longest ${formatDuration(longestSeconds * 1000)}.`;
}

function Answer({ preflight }: { preflight: Preflight }): ReactNode {
  const { ok, verdict, obstacles, expectations, precedents, notChecked, command } = preflight;
  const trouble =
    verdict === 'rejected' ? 'The API server will refuse this' : 'This will be accepted, and then held up';
  return (
    <section className="panel verdict" data-tone={ok ? 'good' : 'critical'}>
      <header>
        <h2>{ok ? 'No known obstacle' : trouble}</h2>
      </header>
      <div className="verdict-body">
        <div className="padded stack">
          {ok && (
            <div className="stack tight">
              <h3 className="eyebrow">To make the request</h3>
              <Copyable text={command} />
            </div>
          )}
          {obstacles.map(({ code, message, remedy }) => (
            <div key={code + message} className="stack tight">
              <h3>{message}</h3>
              <RemedySteps steps={remedy} />
            </div>
          ))}
          {expectations.length > 0 && <h3 className="eyebrow">What to expect</h3>}
          {expectations.map(({ code, message, steps }) => (
            <div key={code + message} className="stack tight">
              <p>{message}</p>
              {steps.length > 0 && <RemedySteps steps={steps} />}
            </div>
          ))}
        </div>
        <div className="padded stack">
          <div className="stack tight">
            <h3 className="eyebrow">How it went before</h3>
            {precedents.map((precedent) => (
              <p key={precedent.kind}>{describePrecedent(precedent)}</p>
            ))}
          </div>
          <div className="stack tight">
            <h3 className="eyebrow">Not checked</h3>
            {notChecked.map((gap) => (
              <p key={gap} className="muted">
                {gap}
              </p>
            ))}
          </div>
        </div>
      </div>
    </section>
  );
}
