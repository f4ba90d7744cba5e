import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';

/** Plain requests to a test's API server. All but `send` throw unless the server accepts. */
export class KubeApi {
  private ca?: Buffer;

  constructor(
    private readonly url: string,
    private readonly caFile: string,
    private readonly token: string,
  ) {}

  get(path: string) {
    return this.accepted('GET', path);
  }

  /** `manager` is the name that `managedFields` records. */
  create(path: string, object: object, manager = 'kubectl-create') {
    return this.accepted('POST', `${path}?fieldManager=${manager}`, object);
  }

  /** A JSON merge patch: lists are replaced, and null removes a field. */
  patch(path: string, patch: object, manager = 'kubectl-patch') {
    return this.accepted('PATCH', `${path}?fieldManager=${manager}`, patch);
  }

  delete(path: string) {
    return this.accepted('DELETE', path);
  }

  async send(method: string, path: string, body?: object) {
    const headers = {
      Authorization: `Bearer ${this.token}`,
      'Content-Type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    const options = { method, headers, ca: this.ca ?? readFileSync(this.caFile), signal: AbortSignal.timeout(60_000) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.url + path, options, resolve)
        .on('error', reject)
        .end(JSON.stringify(body));
    });
    this.ca = options.ca;
    const answer = await text(response);
    const isJson = response.headers['content-type']?.includes('json');
    return { status: response.statusCode!, body: isJson ? JSON.parse(answer) : answer };
  }

  private async accepted(method: string, path: string, body?: object) {
    const answer = await this.send(method, path, body);
    if (answer.status < 300) return answer.body;
    const { status } = answer;
    throw Object.assign(new Error(`${method} ${path}: ${status} ${answer.body.message ?? answer.body}`), { status });
  }
}
