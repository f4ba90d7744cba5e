import type { Command } from 'commander';
import { configOption } from '../options.js';

export function addAlertsCommands(program: Command): void {
  program
    .command('alerts')
    .description('work with the Slack webhooks')
    .addHelpText('after', '\nExample:\n  voltrail alerts test')
    .command('test')
    .description('post a sample alert to each webhook; exit code 1 if one does not take it')
    .argument('[webhook...]', 'only the webhooks of these names')
    .addOption(configOption())
    .addHelpText(
      'after',
      '\nExamples:\n  SLACK_WEBHOOK_URL=… voltrail alerts test\n  voltrail alerts test payments --config voltrail.yaml',
    )
    .action(async (names: string[], options: { config?: string }) =>
      (await import('../alerts/test-webhooks.js')).testWebhooks(names, options.config),
    );
}
