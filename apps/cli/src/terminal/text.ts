import picocolors from 'picocolors';
import type { Severity } from '#domain/anomalies/anomaly';
import { formatDuration } from '#domain/time';

/** How output should look where it goes. A pipe gets no colour, no wrapping and every row. */
export interface Screen {
  colors: ReturnType<typeof picocolors.createColors>;
  width: number;
  /** How many of a long list of similar things to show. */
  listLimit: number;
}

const READABLE_WIDTH = 110;

export function screenOf(
  { isTTY, columns }: { isTTY?: boolean; columns?: number } = process.stdout,
  environment: NodeJS.ProcessEnv = process.env,
): Screen {
  return {
    colors: picocolors.createColors(isTTY === true && !environment.NO_COLOR && environment.TERM !== 'dumb'),
    width: isTTY ? Math.min(columns || READABLE_WIDTH, READABLE_WIDTH) : Infinity,
    listLimit: isTTY ? 10 : Infinity,
  };
}

// These move the cursor, set the clipboard or reorder a line, so that what is seen is not what gets copied.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

const spellOut = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text from a cluster as one line that a terminal only displays. */
export const harmless = (text: string): string => text.replace(/[\t\r\n]+/g, ' ').replace(UNPRINTABLE, spellOut);

/** Like `harmless`, for formats in which line breaks belong. */
export const harmlessLines = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => (character === '\n' ? character : spellOut(character)));

/** Harmless lines of prose. The first begins with `lead`, and the others hang below its end. */
export function paragraph(text: string, lead: string, { width }: Screen): string[] {
  const lines: string[] = [];
  let line = '';
  for (const word of harmless(text).split(' ')) {
    if (line !== '' && lead.length + line.length + word.length >= width) {
      lines.push(line);
      line = '';
    }
    line += line === '' ? word : ` ${word}`;
  }
  return [...lines, line].map((words, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + words);
}

export const paintSeverity = (severity: Severity, { colors }: Screen): ((text: string) => string) =>
  ({ critical: colors.red, warning: colors.yellow, info: colors.cyan })[severity];

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;

/** An RFC 3339 time in UTC, to the second. */
export const moment = (time: string): string => time.replace(/\.\d+Z$/, 'Z');

export const between = (from: string, to: string): string => formatDuration(Date.parse(to) - Date.parse(from));
