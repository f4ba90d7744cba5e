import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { end, freePort, hasEnded, removeDirectory, temporaryDirectory, waitUntil } from './processes.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = `${ROOT}dist/apps/cli/src/main.js`;

export interface RunOptions {
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
  /** By default an empty directory, which is also the home directory. */
  cwd?: string;
  /** What to run in place of this checkout's build. */
  command?: string[];
}

/** The command sees none of the developer's variables, kubeconfig or configuration. */
function launch(args: string[], { env, input, cwd, command = [process.execPath, MAIN] }: RunOptions) {
  const home = temporaryDirectory();
  const child = spawn(command[0], [...command.slice(1), ...args], {
    cwd: cwd ?? home,
    env: { PATH: process.env.PATH, HOME: home, ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  // A command may refuse its input without reading all of it.
  child.stdin.on('error', () => {}).end(input);
  child.on('close', () => removeDirectory(home));
  return { child, output };
}

/** Runs the built command to its end. */
export async function runVoltrail(args: string[], options: RunOptions = {}) {
  const { child, output } = launch(args, options);
  await once(child, 'close');
  return { code: child.exitCode, ...output };
}

export interface Running {
  url: string;
  port: number;
  child: ChildProcess;
  /** Standard output and standard error so far. */
  output(): string;
  /** Sends SIGTERM unless told otherwise, and gives the exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export interface StartOptions extends RunOptions {
  port?: number;
  /** `started`: the command has printed its address. `healthz`: it answers, though perhaps without its database. */
  until?: 'started' | 'healthz' | 'spawned';
}

/** Starts `up` or a role on a free port of loopback. */
export async function startVoltrail(args: string[], options: StartOptions = {}): Promise<Running> {
  const { until = 'started', port = await freePort() } = options;
  const url = `http://127.0.0.1:${port}`;
  const { child, output } = launch([...args, '--port', String(port)], options);
  const running: Running = {
    url,
    port,
    child,
    output: () => output.stdout + output.stderr,
    stop: (signal) => end(child, signal),
  };
  const isUp = async () => {
    if (until === 'healthz') return (await fetch(`${url}/healthz`).catch(() => undefined))?.ok;
    return until === 'spawned' || output.stdout.includes(`:${port}`);
  };
  if (!(await waitUntil(async () => hasEnded(child) || (await isUp()))) || hasEnded(child)) {
    const code = await running.stop('SIGKILL');
    throw new Error(`voltrail ${args.join(' ')} did not start (exit code ${code}):\n${running.output()}`);
  }
  return running;
}

export const getJson = async (url: string, headers?: Record<string, string>) => (await fetch(url, { headers })).json();

/** A recording of one successful resize. */
export const RESIZE_TRACE = `${ROOT}test/fixtures/traces/resize-online.jsonl`;

export async function outcomesAt(url: string) {
  const { items } = await getJson(`${url}/v1/operations`);
  return items?.map(({ outcome }: { outcome: string }) => outcome);
}
