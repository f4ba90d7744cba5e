import { BlockList, isIP } from 'node:net';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

const bare = (host: string): string => host.toLowerCase().replace(/^\[(.*)\]$/, '$1');

export function isLoopback(host: string): boolean {
  const address = bare(host);
  const family = isIP(address);
  return family === 0 ? address === 'localhost' : LOOPBACK.check(address, family === 4 ? 'ipv4' : 'ipv6');
}

/**
 * Whether a `Host` header can be this server's own. A web page can point its own name at this server (DNS rebinding)
 * and so read from it, but its requests then carry that name and never an address.
 */
export const isOwnHost = (host: string, listening: string, names: readonly string[]): boolean =>
  isLoopback(host) || names.includes(bare(host)) || (!isLoopback(listening) && isIP(bare(host)) !== 0);
