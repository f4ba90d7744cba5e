import type { Command } from 'commander';

export function addAlertsCommands(_program: Command): void {}
