import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import { parseQuantity } from '#domain/kubernetes/quantity';
import { MINUTE } from '#domain/time';
import { duration, withVariable } from '../options.js';
import type { AnomaliesOptions } from '../remote/anomalies.js';
import type { ClaimsOptions } from '../remote/claims.js';
import type { HistoryOptions } from '../remote/history.js';
import type { ReportOptions } from '../remote/report.js';
import type { ChangeOptions } from '../remote/target.js';
import type { TimelineOptions } from '../remote/timeline.js';
import type { WaitOptions } from '../remote/wait.js';
import { outputOption, shortValue, type Format } from '../terminal/options.js';

const REPORTS = ['operations', 'anomalies', 'changes', 'inventory', 'capacity', 'durations'];
const CLAIM_HELP = 'NAME, pvc/NAME or NAMESPACE/NAME';

function size(value: string): string {
  if (parseQuantity(value) === null) throw new InvalidArgumentError('Write a size like 20Gi or 500M.');
  return value;
}

function remote(program: Command, name: string, description: string, examples: string[], formats?: Format[]): Command {
  const server = new Option('--server <url>', 'the running voltrail').default('http://127.0.0.1:8080');
  return program
    .command(name)
    .description(description)
    .addOption(withVariable(server, 'VOLTRAIL_URL'))
    .option('--cluster <name>', 'the cluster, as the server names it')
    .option('--context <name>', 'the kubeconfig context to take the cluster and namespace from')
    .option('-n, --namespace <name>', 'the namespace', shortValue)
    .option('-A, --all-namespaces', "all namespaces, whatever the kubeconfig's is")
    .addOption(outputOption(formats))
    .addHelpText(
      'after',
      `\nA token, if the server needs one, is read from VOLTRAIL_API_TOKEN.\n\nExamples:\n  ${examples.join('\n  ')}`,
    );
}

const withSelection = (command: Command): Command =>
  command
    .option('-l, --selector <selector>', 'the claims with these labels', shortValue)
    .option('--statefulset <name>', 'the claims of this StatefulSet');

const withFilters = (command: Command): Command =>
  withSelection(command).option('--storage-class <name>', 'the claims of this class');

const withPeriod = (command: Command): Command =>
  command
    .option('--since <time>', 'from this time, day or age, such as 2026-01-31T12:00:00Z, 2026-01-31 or 24h')
    .option('--until <time>', 'up to this time, day or age');

const withChange = (command: Command): Command =>
  withSelection(command)
    .argument('[target]', `a claim (${CLAIM_HELP}) or statefulset/NAME`)
    .option('--size <size>', 'the new size', size)
    .option('--attributes-class <name>', 'the new VolumeAttributesClass');

export function addRemoteCommands(program: Command): void {
  withFilters(
    remote(program, 'claims', 'list claims with their anomalies and running operations', [
      'voltrail claims -n shop --statefulset postgres',
      'voltrail claims -A --search vol-0a1b2c',
    ]),
  )
    .option('--search <text>', "part of a claim's or volume's name, or a disk id")
    .option('--deleted', 'deleted claims too')
    .action(async (options: ClaimsOptions) => (await import('../remote/claims.js')).claims(options));

  withPeriod(
    remote(program, 'timeline', "draw a claim's resizes and modifies, step by step", [
      'voltrail timeline data-postgres-0 -n shop --since 7d',
    ]),
  )
    .argument('<claim>', CLAIM_HELP)
    .action(async (claim: string, options: TimelineOptions) =>
      (await import('../remote/timeline.js')).timeline(claim, options),
    );

  withPeriod(
    remote(program, 'history', 'show every version of a claim as a diff, with who made it', [
      'voltrail history shop/data-postgres-0',
    ]),
  )
    .argument('<claim>', CLAIM_HELP)
    .option('--actor <name>', 'only the changes of this user or tool')
    .action(async (claim: string, options: HistoryOptions) =>
      (await import('../remote/history.js')).history(claim, options),
    );

  withPeriod(
    withFilters(
      remote(program, 'anomalies', 'list anomalies, worst first', [
        'voltrail anomalies -A --severity critical --details',
        'voltrail anomalies -n shop --state resolved --since 7d',
      ]),
    ),
  )
    .addOption(new Option('--state <state>', 'which to list').choices(['open', 'resolved', 'all']).default('open'))
    .option('--rule <names>', 'only these rules, separated by commas')
    .option('--severity <names>', 'only these of info, warning and critical, separated by commas')
    .option('--details', 'show the evidence and what to do, for one of many alike')
    .option('--all', 'show those details for each')
    .action(async (options: AnomaliesOptions) => (await import('../remote/anomalies.js')).anomalies(options));

  withPeriod(
    withFilters(
      remote(
        program,
        'report',
        'print a report for an audit or a spreadsheet',
        [
          'voltrail report changes --since 2026-01-01 --until 2026-04-01 > q1.csv',
          'voltrail report durations -o table',
        ],
        ['csv', 'table', 'json'],
      ),
    ),
  )
    .addArgument(new Argument('<name>', 'the report').choices(REPORTS))
    .option('--actor <name>', 'for operations and changes: only those of this user or tool')
    .option('--at <time>', 'for inventory: as it was at this time')
    .option('--bom', 'begin with a byte-order mark, which Excel needs to read UTF-8')
    .action(async (name: string, options: ReportOptions) =>
      (await import('../remote/report.js')).report(name, options),
    );

  withChange(
    remote(program, 'preflight', 'ask whether a resize or modify will work, before anyone tries', [
      'voltrail preflight data-postgres-0 -n shop --size 200Gi',
      'voltrail preflight statefulset/postgres -n shop --attributes-class fast',
    ]),
  )
    .addHelpText('after', '\nExit codes: 0 no known obstacle, 1 an obstacle, 2 bad input.')
    .action(async (target: string | undefined, options: ChangeOptions) =>
      (await import('../remote/preflight.js')).preflight(target, options),
    );

  withChange(
    remote(program, 'wait', 'follow a resize or modify to its end', [
      'voltrail wait data-postgres-0 -n shop --size 20Gi',
      'voltrail wait statefulset/postgres -n shop --timeout 1h',
      'voltrail wait -l tier=db -A --attributes-class fast',
    ]),
  )
    .addOption(
      new Option('--timeout <duration>', 'when to give up; 0 for never')
        .argParser(duration)
        .default(30 * MINUTE, '30m'),
    )
    .addHelpText('after', '\nExit codes: 0 reported complete, 1 refused or cancelled, 2 bad input, 4 timed out.')
    .action(async (target: string | undefined, options: WaitOptions) =>
      (await import('../remote/wait.js')).wait(target, options),
    );
}
