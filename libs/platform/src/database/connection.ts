import { parse } from 'pg-connection-string';
import { codeOf, messageOf } from '../errors.js';
import { Client } from './driver.js';

const CONNECT_TIMEOUT = 5000;

/** Runs `work` on a connection of its own, which waits behind no pool and keeps its session's locks. */
export async function withConnection<T>(
  url: string,
  work: (client: Client) => Promise<T> | T,
  queryTimeout?: number,
): Promise<T> {
  const client = new Client({
    connectionString: url,
    application_name: 'voltrail',
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    query_timeout: queryTimeout,
  });
  try {
    await client.connect();
    return await work(client);
  } finally {
    await client.end();
  }
}

const WRONG_LOGIN = 'Check the user and password in DATABASE_URL, and that pg_hba.conf admits them';
const FIXES: Record<string, string> = {
  '28000': WRONG_LOGIN,
  '28P01': WRONG_LOGIN,
  '3D000': 'Create the database, or correct its name in DATABASE_URL',
  '42501': 'Grant that right to the user in DATABASE_URL',
  '53300': 'Raise max_connections, or run fewer processes',
  SELF_SIGNED_CERT_IN_CHAIN: 'Name its certificate authority with sslrootcert=FILE in DATABASE_URL',
  DEPTH_ZERO_SELF_SIGNED_CERT: 'Name its certificate with sslrootcert=FILE in DATABASE_URL',
};

/** One line with cause and fix, and without the password. */
export function explainDatabaseFailure(url: string, error: unknown): string {
  const { host, port } = parse(url);
  const fix = FIXES[codeOf(error) ?? ''] ?? 'Check that PostgreSQL is running and that DATABASE_URL points to it';
  return `Cannot use the database at ${host}:${port || 5432}: ${messageOf(error)}. ${fix}.`;
}

/** Whether an error means that the database cannot be reached, as opposed to a fault in the query. */
export function isDatabaseAway(error: unknown): boolean {
  const code = codeOf(error) ?? '';
  return (
    /^(08|28|57P0|3D000|53300|ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)/.test(code) ||
    /^(Connection terminated|timeout exceeded when trying to connect|Client has encountered a connection error)/.test(
      messageOf(error),
    )
  );
}
