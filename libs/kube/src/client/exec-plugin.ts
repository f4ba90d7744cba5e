import { execFile, type ExecFileException } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { record, records, text, texts, time } from '#domain/kubernetes/fields';
import { MINUTE, SECOND } from '#domain/time';
import { KubeError } from './kube-error.js';
import type { KubeContext } from './kubeconfig.js';

const RUN_LIMIT = MINUTE;
const RENEW_EARLY = 10 * SECOND;

export interface Credential {
  token?: string;
  cert?: string;
  key?: string;
}

/**
 * A kubeconfig's credential plugin, such as those of EKS, GKE and AKS. client-node's runner starts one process for each
 * waiting request, never ends one that hangs, and does not pass `KUBERNETES_EXEC_INFO`.
 */
export class ExecPlugin {
  private latest?: Promise<Credential>;
  private renewAt = Infinity;

  constructor(
    private readonly context: KubeContext,
    private readonly signal: AbortSignal,
  ) {}

  credential(): Promise<Credential> {
    if (!this.latest || Date.now() >= this.renewAt) {
      this.renewAt = Infinity;
      this.latest = this.run().catch((error: unknown) => {
        this.latest = undefined;
        throw error;
      });
    }
    return this.latest;
  }

  private async run(): Promise<Credential> {
    const exec = record(this.context.user.exec);
    const command = text(exec.command) ?? '';
    const env: NodeJS.ProcessEnv = { ...process.env, KUBERNETES_EXEC_INFO: await this.execInfo() };
    for (const { name, value } of records(exec.env)) env[String(name)] = text(value) ?? '';

    let status;
    try {
      const options = { env, signal: this.signal, timeout: RUN_LIMIT, killSignal: 'SIGKILL' } as const;
      const running = promisify(execFile)(command, texts(exec.args), options);
      running.child.stdin?.end();
      status = record(record(JSON.parse((await running).stdout)).status);
    } catch (error) {
      throw new KubeError('credentials', `The credential plugin ${command} ${explain(error, text(exec.installHint))}`);
    }
    const [token, cert, key] = [status.token, status.clientCertificateData, status.clientKeyData].map(text);
    if (!token && !cert) throw new KubeError('credentials', `The credential plugin ${command} ${NO_CREDENTIAL}`);

    const expiry = time(status.expirationTimestamp) ?? Infinity;
    this.renewAt = expiry - Math.min(RENEW_EARLY, (expiry - Date.now()) / 2);
    return { token, cert, key };
  }

  private async execInfo(): Promise<string> {
    const { server, cluster, user } = this.context;
    const { apiVersion, provideClusterInfo } = record(user.exec);
    const authorityFile = text(cluster['certificate-authority']);
    const details = provideClusterInfo === true && {
      server,
      'tls-server-name': cluster['tls-server-name'],
      'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
      'certificate-authority-data': authorityFile
        ? await readFile(authorityFile, 'base64')
        : cluster['certificate-authority-data'],
      'proxy-url': cluster['proxy-url'],
      config: records(cluster.extensions).find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
    };
    const spec = { interactive: false, cluster: details || undefined };
    return JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });
  }
}

const NO_CREDENTIAL = 'printed no credential. Check its arguments in the kubeconfig.';

function explain(error: unknown, installHint = 'Install it, or put it on PATH.'): string {
  if (error instanceof SyntaxError) return NO_CREDENTIAL;
  const { code, killed, stderr } = error as ExecFileException;
  if (code === 'ENOENT') return `was not found. ${installHint}`;
  if (killed) return 'did not finish within a minute. If it waits for a sign-in, sign in with kubectl first.';
  return `failed (${stderr?.trim().slice(-300) || code}). Sign in again, and check that kubectl works.`;
}
