import { Button, Loader } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { hasStatus } from '../api/client.js';

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="state">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <div className="state" role="status">
      <Loader size="xs" color="var(--muted)" />
      <p>Loading {what}…</p>
    </div>
  );
}

export function Failure({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <p className="note" data-tone="critical" role="alert">
        {error.message}
      </p>
    )
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  /** As in "Loading the claim". */
  what: string;
  children: (data: Data) => ReactNode;
}

/** Data that has loaded once stays through a failed refresh. The top bar then says how old it is. */
export function Loaded<Data>({ query, what, children }: LoadedProps<Data>): ReactNode {
  // A query forgets its error while it tries again, which would make the message blink at every refresh.
  const [lastError, setLastError] = useState(query.error);
  if (query.error && query.error !== lastError) setLastError(query.error);
  const error = query.error ?? (query.errorUpdateCount > 0 ? lastError : null);
  if (query.data !== undefined) return children(query.data);
  if (!error) return <Loading what={what} />;
  return (
    <div className="state" role="alert">
      <strong>{hasStatus(error, 404) ? 'Not found' : `Could not load ${what}`}</strong>
      <p>{error.message}</p>
      <Button variant="default" onClick={() => void query.refetch()}>
        Try again
      </Button>
    </div>
  );
}
