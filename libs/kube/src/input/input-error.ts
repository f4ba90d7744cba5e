/** Input that cannot be used. The message is one line with the file, the place and the fix. */
export class InputError extends Error {
  constructor(source: string, problem: string, line?: number) {
    super(`${source}${line === undefined ? '' : `, line ${line}`}: ${problem}`);
  }
}

const MAX_SHOWN = 60;

/** A value from the input, short enough for a message. */
export function shown(value: unknown): string {
  const spelled = JSON.stringify(value) ?? 'missing';
  return spelled.length > MAX_SHOWN ? `${spelled.slice(0, MAX_SHOWN)}…` : spelled;
}
