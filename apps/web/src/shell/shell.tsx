import { Button, TextInput } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { useRef, type ReactNode } from 'react';
import { Link, NavLink, Outlet, ScrollRestoration, useNavigate } from 'react-router';
import { hasStatus, queryClient } from '../api/client.js';
import { useSession } from '../api/queries.js';
import { forgetToken, readToken } from '../api/token.js';
import type { Schemas } from '../api/types.js';
import { Loaded } from '../ui/states.js';
import { StaleNotice } from './freshness.js';
import logo from './logo.svg';
import './shell.css';
import { SignIn } from './sign-in.js';

const SECTIONS = ['Claims', 'Anomalies', 'Operations', 'Reports', 'Silences'];

export function Shell(): ReactNode {
  const session = useSession();
  if (session.error && hasStatus(session.error, 401)) return <SignIn refusal={session.error.message} />;
  return (
    <Loaded query={session} what="voltrail">
      {(caller) => (
        <>
          <a className="skip" href="#content">
            Skip to content
          </a>
          <header>
            <TopBar caller={caller} />
            {caller.demo && (
              <p className="banner" data-tone="info">
                <strong>Sample data.</strong> These clusters, users and faults are invented.
              </p>
            )}
            <StaleNotice />
          </header>
          <main id="content" className="page" tabIndex={-1}>
            <Outlet />
          </main>
          <footer className="page row apart muted small">
            <span>Times are in {Intl.DateTimeFormat().resolvedOptions().timeZone}. Views refresh themselves.</span>
            <span>
              voltrail {caller.version} · <a href="/docs">API</a>
            </span>
          </footer>
          <ScrollRestoration />
        </>
      )}
    </Loaded>
  );
}

function TopBar({ caller }: { caller: Schemas['Session'] }): ReactNode {
  const navigate = useNavigate();
  const field = useRef<HTMLInputElement>(null);
  useHotkeys([['/', () => field.current?.focus()]]);
  const search = (form: FormData): void => {
    void navigate(`/claims?${new URLSearchParams({ search: (form.get('search') as string).trim() })}`);
  };
  const signOut = (): void => {
    forgetToken();
    void queryClient.resetQueries();
  };
  return (
    <div className="top-bar">
      <Link to="/" className="brand">
        <img src={logo} alt="" width={22} height={22} /> voltrail
      </Link>
      <nav className="tabs" aria-label="Views">
        <NavLink to="/" end>
          Overview
        </NavLink>
        {SECTIONS.map((section) => (
          <NavLink key={section} to={`/${section.toLowerCase()}`}>
            {section}
          </NavLink>
        ))}
      </nav>
      <form role="search" action={search}>
        <TextInput
          ref={field}
          name="search"
          aria-label="Find a claim"
          placeholder="Find a claim"
          leftSection={<IconSearch aria-hidden />}
          rightSection={<kbd>/</kbd>}
        />
      </form>
      {caller.authenticated && (
        <div className="row">
          <span className="muted caller">{caller.name}</span>
          {readToken() && (
            <Button variant="default" onClick={signOut}>
              Sign out
            </Button>
          )}
        </div>
      )}
    </div>
  );
}
