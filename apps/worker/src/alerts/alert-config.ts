import { alertsSchema, type AlertConfig } from '#alerts/config';
import type { Settings } from '#platform/settings';

export const ALERT_CONFIG = Symbol('AlertConfig');

/** Where the API listens by default, and where the documented port-forward puts it. */
const USUAL_URL = 'http://localhost:8080';

/** Throws a `UserError` for a mistake in the `alerts` section. */
export function readAlertConfig({ config, slackWebhookUrl, publicUrl, grace, demo }: Settings): AlertConfig {
  const surroundings = { publicUrl: publicUrl ?? USUAL_URL, grace, env: process.env };
  if (demo) return alertsSchema(surroundings).parse({});
  return config.section('alerts', alertsSchema({ ...surroundings, slackWebhookUrl }));
}
