import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';

/** Joins the connections of a server to one port on loopback, and can cut or stall them. */
async function relay(server: Server, port: number) {
  const sockets = new Set<Duplex>();
  let stalled = false;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const forward = (from: Duplex, to: Duplex) => {
    sockets.add(from);
    from.on('data', (data) => to.write(data) || from.pause());
    to.on('drain', () => stalled || from.resume());
    from.on('error', () => to.destroy()).on('close', () => (sockets.delete(from), to.end()));
    if (stalled) from.pause();
  };
  return {
    port: (server.address() as AddressInfo).port,
    join(client: Duplex) {
      const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
      forward(client, upstream);
      forward(upstream, client);
    },
    cut,
    /** Connections stay open and new ones are accepted, but nothing passes until `resume`. */
    stall() {
      stalled = true;
      sockets.forEach((socket) => socket.pause());
    },
    resume() {
      stalled = false;
      sockets.forEach((socket) => socket.resume());
    },
    close() {
      server.close();
      cut();
    },
  };
}

export async function startTcpProxy(port: number) {
  const server = createServer({ noDelay: true });
  const proxy = await relay(server, port);
  server.on('connection', (client: Socket) => proxy.join(client));
  return proxy;
}

/** An HTTP proxy, as `proxy-url` names one. Whatever a client asks for, it tunnels to the given port. */
export async function startConnectProxy(port: number) {
  const server = createHttpServer();
  const proxy = await relay(server, port);
  const tunnels: { target?: string; authorization?: string }[] = [];
  server.on('connect', ({ url, headers }, client) => {
    tunnels.push({ target: url, authorization: headers['proxy-authorization'] });
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    proxy.join(client);
  });
  return { ...proxy, tunnels };
}
