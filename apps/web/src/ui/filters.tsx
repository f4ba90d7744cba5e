import { Button, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useEffect, useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useClusters } from '../api/queries.js';
import { sentence } from '../format.js';

const TYPING_PAUSE = 300;

/** The named parameters of the address. They bear the API's names, so a view passes them on as they are. */
export function useFilters<Name extends string>(...names: Name[]): Partial<Record<Name, string>> {
  const [parameters] = useSearchParams();
  const given = names.map((name) => [name, parameters.get(name)?.trim()]).filter(([, value]) => value);
  return Object.fromEntries(given) as Partial<Record<Name, string>>;
}

export const PLACE_FILTERS = ['cluster', 'namespace', 'storageClass', 'statefulSet', 'labelSelector'] as const;

/** One parameter of the address. Setting it goes back to the first page. */
export function useParameter(name: string): [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  const set = (value: string): void => {
    // Another field may have changed the address since this render.
    const next = new URLSearchParams(location.search);
    next.delete('cursor');
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true, preventScrollReset: true });
  };
  return [parameters.get(name) ?? '', set];
}

interface FilterProps {
  name: string;
  label: string;
}

interface TextProps extends FilterProps {
  placeholder?: string;
  autoFocus?: boolean;
}

export function TextFilter({ name, label, placeholder = 'Any', autoFocus }: TextProps): ReactNode {
  const [value, setValue] = useParameter(name);
  const [typed, setTyped] = useState(value);
  const commit = useDebouncedCallback(setValue, TYPING_PAUSE);
  useEffect(() => {
    if (!commit.isPending()) setTyped(value);
  }, [value, commit]);
  return (
    <TextInput
      className={name}
      label={label}
      placeholder={placeholder}
      value={typed}
      autoFocus={autoFocus}
      spellCheck={false}
      autoCapitalize="none"
      onChange={({ target }) => {
        setTyped(target.value);
        commit(target.value);
      }}
    />
  );
}

interface ChoiceProps extends FilterProps {
  /** Values, or labels by value. */
  choices: readonly string[] | Record<string, string>;
  /** What the list shows without this filter. */
  unset?: string;
}

export function ChoiceFilter({ name, label, choices, unset = 'Any' }: ChoiceProps): ReactNode {
  const [value, setValue] = useParameter(name);
  const labels = new Map<string, string>(
    Array.isArray(choices) ? choices.map((choice: string) => [choice, sentence(choice)]) : Object.entries(choices),
  );
  if (value && !labels.has(value)) labels.set(value, value);
  const data = [['', unset] as const, ...labels].map(([choice, text]) => ({ value: choice, label: text }));
  return <NativeSelect label={label} data={data} value={value} onChange={({ target }) => setValue(target.value)} />;
}

const PERIODS = {
  '1h': 'Last hour',
  '24h': 'Last 24 hours',
  '7d': 'Last 7 days',
  '30d': 'Last 30 days',
  '90d': 'Last 90 days',
};

export const PeriodFilter = (): ReactNode => (
  <ChoiceFilter name="since" label="Period" choices={PERIODS} unset="All time" />
);

const RARE_FILTERS = ['storageClass', 'statefulSet', 'labelSelector', 'driver', 'actor', 'until'];

/** A view's own filters, then those that every list has. The rarer ones, `more` among them, show on demand. */
export function Filters({ children, more }: { children: ReactNode; more?: ReactNode }): ReactNode {
  const clusters = useClusters().data?.items ?? [];
  const [asked, setAsked] = useState(false);
  const inUse = Object.keys(useFilters(...RARE_FILTERS)).length > 0;
  return (
    <div className="filters" role="search" aria-label="Filters" onChange={() => setAsked(asked || inUse)}>
      {children}
      <ChoiceFilter
        name="cluster"
        label="Cluster"
        choices={Object.fromEntries(clusters.map(({ name }) => [name, name]))}
      />
      <TextFilter name="namespace" label="Namespace" />
      {asked || inUse ? (
        <>
          <TextFilter name="storageClass" label="Storage class" autoFocus={asked} />
          <TextFilter name="statefulSet" label="StatefulSet" />
          <TextFilter name="labelSelector" label="Labels" placeholder="app=db" />
          {more}
        </>
      ) : (
        <Button variant="default" onClick={() => setAsked(true)}>
          More filters
        </Button>
      )}
    </div>
  );
}
