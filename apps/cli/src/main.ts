#!/usr/bin/env node
import { CommanderError } from 'commander';
import { codeOf, UserError } from '#platform/errors';
import { createProgram } from './program.js';

const BAD_INPUT = 2;
const FAILED = 3;

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
  process.exit();
});

// A closed terminal must not cut short the shutdown that it causes.
process.stderr.on('error', () => {});

// Node's own exit code for a crash is 1, which `check` and `verify` use for findings.
process.on('uncaughtException', (error) => {
  console.error(error.stack ?? error);
  process.exit(FAILED);
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT;
  else if (error instanceof UserError) {
    console.error(`voltrail: ${error.message.replace(/\p{Cc}+/gu, ' ')}`);
    process.exitCode = BAD_INPUT;
  } else throw error;
}
