import type { ReactNode } from 'react';
import { formatDuration, formatTime } from '../format.js';
import { useNow } from './use-now.js';

/** In the browser's time zone, with UTC on hover. */
export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={at}>
      {formatTime(at)}
    </time>
  );
}

export function Ago({ at }: { at: string }): ReactNode {
  const age = useNow() - Date.parse(at);
  return (
    <time dateTime={at} title={formatTime(at)}>
      {age < 10_000 ? 'just now' : `${formatDuration(age)} ago`}
    </time>
  );
}
