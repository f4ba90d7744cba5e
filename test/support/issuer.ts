import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

/** An OpenID Connect issuer on loopback. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = { keys: [{ ...(await exportJWK(publicKey)), kid: 'first' }] };
  const state = { down: false, requests: 0 };
  const server = createServer((request, response) => {
    state.requests += 1;
    const body = request.url === '/keys' ? keys : { issuer: url, jwks_uri: `${url}/keys` };
    response.writeHead(state.down ? 500 : 200).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    state,
    sign: (claims: object, key: CryptoKey | Uint8Array = privateKey, alg = 'ES256') =>
      new SignJWT({ iss: url, aud: 'voltrail', exp: Date.now() / 1000 + 3600, ...claims })
        .setProtectedHeader({ alg, kid: 'first' })
        .sign(key),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
