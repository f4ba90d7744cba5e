// Sums the suites' reports. A step that failed with no failed test to show for it counts as one failure.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const [directory, ...failedSteps] = process.argv.slice(2);
const reports = new Map(
  readdirSync(directory).map((file) => [
    basename(file, '.json'),
    JSON.parse(readFileSync(join(directory, file), 'utf8')),
  ]),
);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const passed = sum([...reports.values()].map((report) => report.numPassedTests));
const failed = sum(failedSteps.map((step) => reports.get(step)?.numFailedTests || 1));

if (failed > 0) console.log(`\nFailed steps: ${failedSteps.join(', ')}`);
console.log(`\n${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
