import type { ReactNode } from 'react';

export type LegendEntry = [label: string, mark: 'solid' | 'dashed' | 'band', colour: string];

export function Legend({ entries }: { entries: LegendEntry[] }): ReactNode {
  return (
    <div className="row legend muted small" aria-hidden>
      {entries.map(([label, mark, color]) => (
        <span key={label}>
          <i data-mark={mark} style={{ color }} /> {label}
        </span>
      ))}
    </div>
  );
}
