import { stringify } from 'csv-stringify/sync';

export type Cell = string | number | bigint | boolean | null | undefined;

// Spreadsheets skip leading blanks, and East Asian editions read the full-width signs as formulas too.
const FORMULA = /^(?:[\t\r\n]|[\s\p{Cc}\p{Cf}]*[=+\-@＝＋－＠])/u;

/** Text that a spreadsheet would run gets a leading apostrophe. Numbers stay numbers, negative ones too. */
export const csvCell = (cell: Cell): string =>
  typeof cell === 'string' && FORMULA.test(cell) ? `'${cell}` : String(cell ?? '');

/** RFC 4180 records, each ended by CRLF. */
export const toCsv = (rows: readonly (readonly Cell[])[]): string =>
  stringify(
    rows.map((row) => row.map(csvCell)),
    { record_delimiter: 'windows', quoted_match: /[\r\n;\t]/ },
  );
