import { ConfigFile } from '#platform/config-file';
import { UserError } from '#platform/errors';
import { configureLogging } from '#platform/logging';
import { loadSettings, type Settings } from '#platform/settings';

export interface ServerFlags {
  kubeconfig?: string;
  context?: string[];
  cluster?: string;
  namespace?: string[];
  excludeNamespace?: string[];
  compareEvery?: number;
  dataDir?: string;
  host?: string;
  port?: number;
  allowUnauthenticated?: boolean;
  grace?: number;
  config?: string;
  demo?: boolean;
}

/** Reads the settings and sets up logging by them. */
export function configure({ context, namespace, excludeNamespace, config, ...same }: ServerFlags): Settings {
  const settings = loadSettings({
    ...same,
    contexts: context,
    namespaces: namespace,
    excludeNamespaces: excludeNamespace,
    config: ConfigFile.load(config),
  });
  configureLogging(settings);
  return settings;
}

export function requireDatabaseUrl({ databaseUrl }: Settings): string {
  if (databaseUrl) return databaseUrl;
  throw new UserError(
    'DATABASE_URL is not set. Point it to PostgreSQL, or run "voltrail up", which embeds a database.',
  );
}
