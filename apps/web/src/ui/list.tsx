import { Button } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useLocation, useSearchParams } from 'react-router';
import { sentence } from '../format.js';
import { Panel } from './panel.js';
import { Empty, Loaded } from './states.js';
import { Table, type Column } from './table.js';

interface ListProps<Row> {
  /** In the plural. */
  what: string;
  query: UseQueryResult<{ items: Row[]; next: string | null }>;
  columns: Column<Row>[];
  keyOf: (row: Row) => string;
  /** What to say when the list is empty with no filter set. */
  whenNone: string;
}

/** One page of a list that the server filters, so that its size does not matter to the browser. */
export function List<Row>({ what, query, columns, keyOf, whenNone }: ListProps<Row>): ReactNode {
  const { pathname, search } = useLocation();
  return (
    <Panel>
      <Loaded query={query} what={what}>
        {({ items, next }) => (
          <>
            {items.length > 0 ? (
              <Table label={sentence(what)} columns={columns} rows={items} keyOf={keyOf} />
            ) : search ? (
              <Empty title={`No ${what} match`}>
                {next ? 'The search goes on with the next page.' : <Link to={pathname}>Clear the filters</Link>}
              </Empty>
            ) : (
              <Empty title={`No ${what}`}>{whenNone}</Empty>
            )}
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

/** Links to the next page and back to the first. The browser's Back leads to the one before. */
export function Pager({ next }: { next: string | null }): ReactNode {
  const [parameters] = useSearchParams();
  const page = (label: string, cursor: string | null): ReactNode => {
    const search = new URLSearchParams(parameters);
    if (cursor) search.set('cursor', cursor);
    else search.delete('cursor');
    return (
      <Button component={Link} to={{ search: String(search) }} variant="default">
        {label}
      </Button>
    );
  };
  if (!next && !parameters.has('cursor')) return null;
  return (
    <footer className="row">
      {parameters.has('cursor') && page('First page', null)}
      {next && page('Next page', next)}
    </footer>
  );
}
