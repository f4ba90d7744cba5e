import { parse } from 'pg-connection-string';
import { z } from 'zod';
import { UserError } from './errors.js';

const text = z.string().optional();
const list = z
  .string()
  .transform((items) => items.split(/[\s,]+/).filter(Boolean))
  .default([]);

const hint = (example: string): string => `must be a URL that names its host, such as ${example}`;
const address = (protocol: RegExp, example: string): z.ZodURL =>
  z.url({ protocol, hostname: /./, error: hint(example) });

// Read by pg's own parser, since pg connects to localhost when it finds no host.
function namesPostgresHost(url: string): boolean {
  try {
    return /^postgres(ql)?:\/\//.test(url) && Boolean(parse(url).host);
  } catch {
    return false;
  }
}

const postgresUrl = z
  .string()
  .refine(
    namesPostgresHost,
    hint('postgres://USER:PASSWORD@db.example.com/voltrail, with the password percent-encoded'),
  );

/** Every variable that the servers read. The descriptions are the table in docs/configuration.md. */
export const environmentSchema = z.object({
  DATABASE_URL: postgresUrl.optional().describe('PostgreSQL 14 or later. Without it, `up` uses the embedded database'),
  REDIS_URL: address(/^rediss?$/, 'redis://cache.example.com:6379')
    .optional()
    .describe('Runs the job queues on Redis instead of PostgreSQL'),
  SLACK_WEBHOOK_URL: address(/^https?$/, 'https://hooks.slack.com/services/…')
    .optional()
    .describe('The Slack incoming webhook that gets alerts'),
  VOLTRAIL_API_TOKEN: text.describe('A bearer token that the API then requires'),
  VOLTRAIL_ALLOW_UNAUTHENTICATED: z
    .stringbool('must be true or false')
    .default(false)
    .describe('Lets the API listen beyond loopback with no authentication'),
  VOLTRAIL_PUBLIC_URL: address(/^https?$/, 'https://voltrail.example.com')
    .transform((url) => url.replace(/\/+$/, ''))
    .optional()
    .describe('Where people reach the page; alerts link to it'),
  VOLTRAIL_HOST: text.describe('The address to listen on'),
  VOLTRAIL_DATA_DIR: text.describe("The embedded database's directory"),
  VOLTRAIL_CONTEXTS: list.describe('Kubeconfig contexts to watch, separated by commas'),
  VOLTRAIL_CLUSTER: text.describe('The name under which a single cluster is recorded'),
  VOLTRAIL_NAMESPACES: list.describe('Watches only these namespaces, separated by commas'),
  VOLTRAIL_EXCLUDE_NAMESPACES: list.describe('Watches all namespaces but these'),
  VOLTRAIL_LOG_LEVEL: z
    .enum(['debug', 'info', 'warn', 'error'], 'must be debug, info, warn or error')
    .default('info')
    .describe('`debug`, `info`, `warn` or `error`'),
  VOLTRAIL_LOG_FORMAT: z.enum(['text', 'json'], 'must be text or json').default('text').describe('`text` or `json`'),
});

export type Environment = z.output<typeof environmentSchema>;

export function readEnvironment(variables: NodeJS.ProcessEnv): Environment {
  // Compose passes an unset variable as an empty one, and a Secret made from a file ends in a newline.
  const given = Object.entries(variables).map(([name, value]) => [name, value?.trim() || undefined]);
  const result = environmentSchema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  throw new UserError(`${result.error.issues.map(({ path, message }) => `${path.join('')} ${message}`).join('; ')}.`);
}
