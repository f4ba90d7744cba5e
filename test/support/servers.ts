import { execFile, spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { chownSync, existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { withConnection } from '#platform/database/connection';
import { end, freePort, hasEnded, removeDirectory, temporaryDirectory, waitUntil } from './processes.js';

const NOBODY = 65534;
const DEBIAN_POSTGRES = '/usr/lib/postgresql';

/** Looks on PATH, in KUBEBUILDER_ASSETS and where Debian keeps PostgreSQL's server programs. */
export function findProgram(name: string) {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).toReversed() : [];
  const path = [
    process.env.KUBEBUILDER_ASSETS ?? '',
    ...(process.env.PATH ?? '').split(delimiter),
    ...versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
  ]
    .map((directory) => join(directory, name))
    .find((candidate) => candidate !== name && existsSync(candidate));
  if (!path) throw new Error(`This test needs ${name} on PATH. .ci/run installs it.`);
  return path;
}

export interface Server {
  url: string;
  port: number;
  /** Stops the server and keeps its data and port. */
  stop(): Promise<void>;
  start(): Promise<void>;
  /** Stops the server and removes its data. */
  close(): Promise<void>;
}

async function supervise(
  command: string[],
  ready: RegExp,
  signal: NodeJS.Signals,
  options: SpawnOptions & { cwd: string },
) {
  let child: ChildProcess;
  const start = async () => {
    let output = '';
    child = spawn(findProgram(command[0]), command.slice(1), { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [child.stdout, child.stderr])
      stream?.on('data', (text) => (output = (output + text).slice(-9999)));
    await waitUntil(() => ready.test(output) || hasEnded(child));
    if (!ready.test(output)) throw new Error(`${command[0]} did not start: ${output}`);
  };
  const stop = async () => {
    await end(child, signal);
  };
  await start();
  return { start, stop, close: () => stop().then(() => removeDirectory(options.cwd)) };
}

/** A real PostgreSQL on loopback with an empty database, not migrated. `settings` are like `fsync=on`. */
export async function startPostgres(settings: string[] = []): Promise<Server> {
  const cwd = temporaryDirectory();
  const port = await freePort();
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(cwd, NOBODY, NOBODY);
  const initdb = ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(findProgram('initdb'), initdb, { cwd, ...user });
  const all = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', ...settings];
  const command = ['postgres', '-D', 'data', ...all.flatMap((setting) => ['-c', setting])];
  const server = await supervise(command, /ready to accept connections/, 'SIGINT', { cwd, ...user });
  const address = `postgres://postgres@127.0.0.1:${port}`;
  await withConnection(`${address}/postgres`, (client) => client.query('CREATE DATABASE voltrail'));
  return { ...server, port, url: `${address}/voltrail` };
}

/** A real Redis on loopback, which forgets everything when it stops. */
export async function startRedis(): Promise<Server> {
  const port = await freePort();
  const command = ['redis-server', '--port', String(port), '--bind', '127.0.0.1', '--save', ''];
  const server = await supervise(command, /Ready to accept connections/, 'SIGTERM', { cwd: temporaryDirectory() });
  return { ...server, port, url: `redis://127.0.0.1:${port}` };
}
