import { PGlite } from '@electric-sql/pglite';

/** One PostgreSQL session that speaks the wire protocol. */
export interface Engine {
  exchange(request: Uint8Array): Promise<Uint8Array>;
  close(): Promise<void>;
}

/** Opens the PostgreSQL data directory, or creates it. */
export async function openEngine(directory: string): Promise<Engine> {
  const database = await PGlite.create(`file://${directory}`);
  return {
    async exchange(request) {
      const parts: Buffer[] = [];
      // The chunks are views of the engine's memory, which it writes over.
      await database.execProtocolRawStream(request, { onRawData: (part) => parts.push(Buffer.from(part)) });
      return Buffer.concat(parts);
    },
    close: () => database.close(),
  };
}
