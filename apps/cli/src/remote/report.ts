import { text } from 'node:stream/consumers';
import { print, printJson, printLines } from '../terminal/output.js';
import { table } from '../terminal/table.js';
import { harmlessLines } from '../terminal/text.js';
import { Session, type ListOptions } from './session.js';

export interface ReportOptions extends ListOptions {
  actor?: string;
  at?: string;
  bom?: boolean;
}

export async function report(name: string, options: ReportOptions): Promise<void> {
  // An audit that silently covers one namespace is worse than none, so the kubeconfig's is no default here.
  const session = await Session.open({ ...options, allNamespaces: options.allNamespaces ?? !options.namespace });
  const { actor, at, bom, output } = options;
  const csv = session.client.download(`v1/reports/${name}.csv`, { ...session.filters(options), actor, at, bom });
  session.warnIfUnheard();
  if (output === 'csv') {
    // A file gets the server's bytes.
    for await (const piece of csv)
      await print(process.stdout.isTTY ? harmlessLines(piece.replaceAll('\r', '')) : piece);
    return;
  }
  const { parse } = await import('csv-parse/sync');
  const whole = await text(csv);
  if (output === 'json') return printJson({ items: parse(whole, { bom: true, columns: true }) });
  const [header = [], ...rows] = parse(whole, { bom: true });
  return printLines(
    table([header.map((column) => column.toUpperCase()), ...rows.map((row) => row.map((cell) => cell || null))]),
  );
}
