import { useQuery } from '@tanstack/react-query';
import Markdown from 'markdown-to-jsx/react';
import type { ReactElement, ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { api, body } from '../api/client.js';
import { sentence } from '../format.js';
import { withQuery } from '../links.js';
import { Copyable } from '../ui/copyable.js';
import { View } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import './anomalies.css';

const overrides = {
  h1: (): ReactNode => null,
  pre: ({ children }: { children: ReactElement<{ children: string }> }): ReactNode => (
    <Copyable text={children.props.children.trim()} />
  ),
  a: ({ href = '', children }: { href?: string; children: ReactNode }): ReactNode => {
    const sibling = /^([a-z-]+)\.md$/.exec(href)?.[1];
    if (sibling) return <Link to={`/runbooks/${sibling}`}>{children}</Link>;
    // The rest of the manual is not served.
    return href.startsWith('https:') ? (
      <a href={href} rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    );
  },
};

export function RunbookView(): ReactNode {
  const { rule = '' } = useParams();
  const runbook = useQuery({
    queryKey: ['runbook', rule],
    // Runbooks are files of the package, which the OpenAPI document does not list.
    queryFn: () =>
      body<string>(api.GET(`/docs/runbooks/${encodeURIComponent(rule)}.md` as never, { parseAs: 'text' } as never)),
    refetchInterval: false,
  });
  return (
    <View
      title={sentence(rule)}
      lead={
        <>
          Runbook. <Link to={withQuery('/anomalies', { rule })}>Open anomalies</Link> come with the real names filled
          in.
        </>
      }
    >
      <article className="panel runbook">
        <Loaded query={runbook} what="the runbook">
          {(text) => <Markdown options={{ overrides, disableParsingRawHTML: true }}>{text}</Markdown>}
        </Loaded>
      </article>
    </View>
  );
}
