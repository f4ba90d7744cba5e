import { Button } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { formatCount } from '../format.js';

/** The first items of a long list, and a panel's footer that reveals more. */
export function useFirst<Item>(items: Item[], atFirst: number): [Item[], ReactNode] {
  const [count, setCount] = useState(atFirst);
  const more = items.length > count && (
    <footer className="row muted small">
      <Button variant="default" onClick={() => setCount(count * 4)}>
        Show more
      </Button>
      {formatCount(count)} of {formatCount(items.length)}
    </footer>
  );
  return [items.slice(0, count), more];
}
