import { useSyncExternalStore, type ReactNode } from 'react';
import { hasStatus, queryClient } from '../api/client.js';
import { formatClock } from '../format.js';

const cache = queryClient.getQueryCache();
const subscribe = (notify: () => void): (() => void) => cache.subscribe(() => queueMicrotask(notify));

function staleness(): string | undefined {
  const failed = cache
    .findAll({ type: 'active' })
    .find(({ state }) => state.error && state.data !== undefined && !hasStatus(state.error, 401))?.state;
  return failed && `What you see is from ${formatClock(failed.dataUpdatedAt)}. ${failed.error?.message}`;
}

/** Old data must never pass for the present. */
export function StaleNotice(): ReactNode {
  const notice = useSyncExternalStore(subscribe, staleness);
  return (
    notice && (
      <p className="banner" data-tone="warning" role="alert">
        <strong>Not refreshing.</strong> {notice}
      </p>
    )
  );
}
