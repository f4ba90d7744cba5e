import { Button, Checkbox, PasswordInput } from '@mantine/core';
import { useState, type ReactNode, type SubmitEvent } from 'react';
import { queryClient } from '../api/client.js';
import { readToken, saveToken } from '../api/token.js';
import logo from './logo.svg';

const VISIBLE_ASCII = /^[!-~]+$/;

/** `refusal` is the server's reason for not accepting the last request. */
export function SignIn({ refusal }: { refusal: string }): ReactNode {
  const [typed, setTyped] = useState('');
  const [remember, setRemember] = useState(false);
  const [error, setError] = useState(readToken() && refusal);

  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const token = typed.trim().replace(/^Bearer\s+/i, '');
    if (!VISIBLE_ASCII.test(token)) return setError('A token has no spaces or special characters. Copy it again.');
    saveToken(token, remember);
    void queryClient.resetQueries();
  };

  return (
    <main className="sign-in">
      <title>Sign in · voltrail</title>
      <form className="panel padded stack" onSubmit={submit}>
        <h1 className="row">
          <img src={logo} alt="" width={28} height={28} /> Sign in to voltrail
        </h1>
        <p className="muted">
          Use <code>VOLTRAIL_API_TOKEN</code>, a named token, or one from an issuer that this server trusts.
        </p>
        <PasswordInput
          label="Token"
          size="sm"
          autoFocus
          required
          withAsterisk={false}
          autoComplete="current-password"
          value={typed}
          error={error}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Checkbox label="Remember in this browser" checked={remember} onChange={() => setRemember(!remember)} />
        <Button type="submit" size="sm">
          Sign in
        </Button>
      </form>
    </main>
  );
}
