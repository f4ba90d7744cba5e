import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { lock } from 'proper-lockfile';
import { socketIn } from './bridge.js';
import { openEngineThread } from './engine-thread.js';

/** The PostgreSQL inside the pinned PGlite. Another major version cannot open its files: see docs/operating.md. */
export const POSTGRES_MAJOR = '19';

/** What macOS allows in a socket's path; Linux allows four bytes more. */
const MAX_SOCKET_PATH = 103;

const fits = (directory: string): boolean => Buffer.byteLength(socketIn(directory)) <= MAX_SOCKET_PATH;

/** A refusal that names its cause and fix. */
export class DataDirectoryError extends Error {}

/** `postgres/` holds the database and `run/` its socket. Both are private to their owner. */
export class DataDirectory {
  readonly files: string;
  private readonly run: string;
  private shortcut?: string;

  constructor(readonly path: string) {
    this.files = resolve(path, 'postgres');
    this.run = resolve(path, 'run');
  }

  get hasDatabase(): boolean {
    return existsSync(this.files);
  }

  /** The socket's directory: through a link of this process's own, where the real path is too long for a socket. */
  async prepareSocketDirectory(): Promise<string> {
    await mkdir(this.run, { recursive: true, mode: 0o700 });
    if (fits(this.run)) return this.run;
    this.shortcut = await mkdtemp(join(fits(join(tmpdir(), 'voltrail-XXXXXX/run')) ? tmpdir() : '/tmp', 'voltrail-'));
    await symlink(this.run, join(this.shortcut, 'run'));
    return join(this.shortcut, 'run');
  }

  async removeShortcut(): Promise<void> {
    if (this.shortcut) await rm(this.shortcut, { recursive: true, force: true });
  }

  /** Keeps other processes from taking or giving up the socket meanwhile. */
  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    const retries = { retries: 600, factor: 1, minTimeout: 100 };
    const unlock = await lock(this.run, { lockfilePath: join(this.run, 'turn'), retries });
    return work().finally(unlock);
  }

  /** Creates the database under another name first, so that an interrupted start leaves no half of one. */
  async prepareFiles(): Promise<void> {
    if (!this.hasDatabase) {
      const draft = `${this.files}.new`;
      await rm(draft, { recursive: true, force: true });
      await mkdir(draft, { mode: 0o700 });
      await (await openEngineThread(draft)).close();
      await rename(draft, this.files);
    }
    const major = (await readFile(join(this.files, 'PG_VERSION'), 'utf8')).trim();
    if (major !== POSTGRES_MAJOR) {
      throw new DataDirectoryError(
        `${this.path} was written by PostgreSQL ${major}, and this release embeds ${POSTGRES_MAJOR}. ` +
          'Run "voltrail export" with the release that wrote it, then "voltrail import" into a new data directory.',
      );
    }
  }
}
