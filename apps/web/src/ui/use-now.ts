import { useInterval } from '@mantine/hooks';
import { useState } from 'react';

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), 5000, { autoInvoke: true });
  return now;
}
