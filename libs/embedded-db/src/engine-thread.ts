import { once } from 'node:events';
import { isMainThread, type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads';
import type { Engine } from './engine.js';

/** Enough for PostgreSQL's own depth check to refuse a deep recursion before the thread's stack overflows. */
const STACK_MB = 128;

/** The engine on a thread of its own, since a query holds its thread and would stall watches, probes and leases. */
export async function openEngineThread(directory: string): Promise<Engine> {
  const thread = new Worker(new URL(import.meta.url), {
    workerData: directory,
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  await once(thread, 'message');
  const ask = async (request: Uint8Array | null): Promise<Uint8Array> => {
    thread.postMessage(request);
    const [response] = (await once(thread, 'message')) as [Uint8Array];
    return response;
  };
  return {
    exchange: ask,
    async close() {
      await ask(null);
      await thread.terminate();
    },
  };
}

async function answer(port: MessagePort, directory: string): Promise<void> {
  const { openEngine } = await import('./engine.js');
  const engine = await openEngine(directory);
  port.on('message', (request: Uint8Array | null) => {
    void (request ? engine.exchange(request) : engine.close()).then((response) => port.postMessage(response));
  });
  port.postMessage('open');
}

if (!isMainThread && parentPort) await answer(parentPort, workerData as string);
