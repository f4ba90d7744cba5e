import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A directory to remove with `removeDirectory`. */
export const temporaryDirectory = () => mkdtempSync(join(tmpdir(), 'voltrail-test-'));

export const removeDirectory = (path: string) => rmSync(path, { recursive: true, force: true });

export const hasEnded = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;

/** Signals a process, even a frozen one, and gives its exit code. */
export async function end(child: ChildProcess, signal: NodeJS.Signals = 'SIGTERM') {
  if (!hasEnded(child) && child.pid) {
    const exited = once(child, 'exit');
    child.kill(signal);
    child.kill('SIGCONT');
    await exited;
  }
  return child.exitCode;
}

/** Whether the condition came true in time. Not vitest's own, since the benchmarks use these rigs too. */
export async function waitUntil(condition: () => unknown, timeout = 170_000) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(50)) {
    if (await condition()) return true;
  }
  return false;
}
