import { ConfigFile } from './config-file.js';
import { type Environment, readEnvironment } from './environment.js';
import { UserError } from './errors.js';

/** Flags and environment, validated once. A flag wins over its variable. */
export class Settings {
  readonly databaseUrl: string = '';
  readonly redisUrl?: string;
  /** The database is the embedded one: a single session that every connection shares. */
  readonly embedded: boolean = false;
  readonly dataDir: string = '.voltrail';
  readonly demo: boolean = false;
  readonly host: string = '127.0.0.1';
  readonly port: number = 8080;
  readonly publicUrl?: string;
  readonly apiToken?: string;
  readonly allowUnauthenticated: boolean = false;
  readonly slackWebhookUrl?: string;
  /** Milliseconds that take the place of every rule's grace period. */
  readonly grace?: number;
  /** The `--kubeconfig` flag alone: `KUBECONFIG` is a list, which the Kubernetes client reads. */
  readonly kubeconfig?: string;
  readonly contexts: readonly string[] = [];
  readonly cluster?: string;
  readonly namespaces: readonly string[] = [];
  readonly excludeNamespaces: readonly string[] = [];
  /** Milliseconds between the watcher's comparisons of the log with a fresh list; 0 for never. */
  readonly compareEvery: number = 3_600_000;
  readonly logLevel: Environment['VOLTRAIL_LOG_LEVEL'] = 'info';
  readonly logFormat: Environment['VOLTRAIL_LOG_FORMAT'] = 'text';
  readonly config: ConfigFile = new ConfigFile();

  /** Later values win over earlier ones, and undefined ones leave what is there. */
  constructor(...layers: Partial<Settings>[]) {
    const given = layers.flatMap((layer) => Object.entries(layer)).filter(([, value]) => value !== undefined);
    Object.assign(this, Object.fromEntries(given));
  }
}

export function loadSettings(flags: Partial<Settings>, variables: NodeJS.ProcessEnv = process.env): Settings {
  const environment = readEnvironment(variables);
  const settings = new Settings(
    {
      databaseUrl: environment.DATABASE_URL,
      redisUrl: environment.REDIS_URL,
      slackWebhookUrl: environment.SLACK_WEBHOOK_URL,
      apiToken: environment.VOLTRAIL_API_TOKEN,
      allowUnauthenticated: environment.VOLTRAIL_ALLOW_UNAUTHENTICATED,
      publicUrl: environment.VOLTRAIL_PUBLIC_URL,
      dataDir: environment.VOLTRAIL_DATA_DIR,
      host: environment.VOLTRAIL_HOST,
      contexts: environment.VOLTRAIL_CONTEXTS,
      cluster: environment.VOLTRAIL_CLUSTER,
      namespaces: environment.VOLTRAIL_NAMESPACES,
      excludeNamespaces: environment.VOLTRAIL_EXCLUDE_NAMESPACES,
      logLevel: environment.VOLTRAIL_LOG_LEVEL,
      logFormat: environment.VOLTRAIL_LOG_FORMAT,
    },
    flags,
  );
  if (settings.namespaces.length > 0 && settings.excludeNamespaces.length > 0) {
    throw new UserError('Give either the namespaces to watch or those to exclude, not both.');
  }
  if (settings.cluster !== undefined && settings.contexts.length > 1) {
    throw new UserError(
      '--cluster names one cluster. With several contexts leave it out: each is named after its context.',
    );
  }
  return settings;
}
