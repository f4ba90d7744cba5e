import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { encode } from '#embedded-db/protocol';
import { openDataSource } from './data-source.js';

test('a server that ends a connection as it opens fails the query, not the process', async () => {
  const welcomeAndFarewell = Buffer.concat([
    encode('R', Buffer.alloc(4)),
    encode('Z', 'I'),
    encode('E', 'SFATAL\0C57P01\0Mterminating connection due to administrator command\0\0'),
  ]);
  const server = createServer((socket) =>
    socket.on('error', () => {}).once('data', () => socket.end(welcomeAndFarewell)),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { port } = server.address() as AddressInfo;
  await expect(openDataSource(`postgres://voltrail@127.0.0.1:${port}/voltrail`)).rejects.toThrow(/connection/i);
});
