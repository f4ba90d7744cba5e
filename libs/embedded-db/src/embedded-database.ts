import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { Bridge, socketIn, urlOf } from './bridge.js';
import type { DataDirectory } from './data-directory.js';
import { openEngineThread } from './engine-thread.js';
import { scheduleMaintenance } from './maintenance.js';
import { Session } from './session.js';

export interface EmbeddedDatabase {
  url: string;
  /** Another process runs the database, and this one only connects to it. */
  isGuest: boolean;
  /** Resolves when no other process uses the database through this one. */
  guestsGone(): Promise<void>;
  close(): Promise<void>;
}

/**
 * Runs the database of a data directory, or joins the process that does. The listening socket is the lock: it
 * answers while its process lives, even a suspended one, and no longer after `kill -9`.
 */
export async function openEmbeddedDatabase(directory: DataDirectory): Promise<EmbeddedDatabase> {
  const sockets = await directory.prepareSocketDirectory();
  const url = urlOf(sockets);
  const bridge = new Bridge();
  const host = await directory.exclusively(async () => {
    const found = await reachHost(socketIn(sockets));
    if (found) return found;
    await rm(socketIn(sockets), { force: true });
    await bridge.listen(sockets);
    return undefined;
  });
  if (host) {
    const leave = async (): Promise<void> => {
      host.destroy();
      await directory.removeShortcut();
    };
    return { url, isGuest: true, guestsGone: async () => {}, close: leave };
  }

  let stopMaintenance = (): void => {};
  const close = async (): Promise<void> => {
    stopMaintenance();
    await directory.exclusively(() => bridge.close());
    await directory.removeShortcut();
  };
  try {
    await directory.prepareFiles();
    const session = new Session(await openEngineThread(directory.files));
    bridge.serve(session);
    stopMaintenance = scheduleMaintenance(session);
  } catch (error) {
    await close();
    throw error;
  }
  return { url, isGuest: false, guestsGone: () => bridge.drained(), close };
}

/** The connection stays open, so that the host knows of its guest. */
async function reachHost(path: string): Promise<Socket | undefined> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return socket.on('error', () => socket.destroy());
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ECONNREFUSED') return undefined;
    throw error;
  }
}
