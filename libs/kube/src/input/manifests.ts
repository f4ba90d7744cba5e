import { isRecord, record, text } from '#domain/kubernetes/fields';
import { isKind, KINDS, type KubeObject } from '#domain/kubernetes/objects';
import type { UnreadableObject } from '#domain/kubernetes/quantity';
import { looksLikeJson, type Batch } from './batches.js';
import { CUT_OFF, DUMP_COMMAND, lastLine, lineAt, parseDocuments } from './documents.js';
import { guessKind } from './guess-kind.js';
import { InputError, shown } from './input-error.js';
import { findFlaw, missingEnding, nameOf } from './soundness.js';

/** The objects of a batch, out of their lists, and with their kind where it can be told. */
export async function readManifests(batch: Batch): Promise<KubeObject[]> {
  const documents = (await parseDocuments(batch)).filter((document) => document != null);
  const stray = documents.find((document) => typeof document !== 'object');
  if (stray !== undefined) {
    throw new InputError(batch.source, `${shown(stray)} is no Kubernetes object; give the output of: ${DUMP_COMMAND}`);
  }
  if (!looksLikeJson(batch.text)) refuseIfCutOff(batch, documents);
  if (documents.some((document) => isRecord(document) && text(record(document.metadata).continue))) {
    throw new InputError(
      batch.source,
      `the list is only one page of a longer one; give the output of: ${DUMP_COMMAND}`,
    );
  }
  const objects = documents.flatMap((document) => unpack(document));
  for (const object of objects) {
    const flaw = findFlaw(object);
    if (flaw) throw new InputError(batch.source, `${nameOf(object)}: ${flaw.message}`, lineOf(batch, flaw));
  }
  return objects;
}

function unpack(value: unknown, listKind?: string): KubeObject[] {
  if (Array.isArray(value)) return value.flatMap((item) => unpack(item, listKind));
  if (!isRecord(value)) return [];
  const kind = text(value.kind);
  if ('items' in value && (kind?.endsWith('List') ?? true)) return unpack(value.items, text(kind?.slice(0, -4)));
  const meant = isKind(kind) ? undefined : KINDS.find((known) => known.toLowerCase() === kind?.toLowerCase());
  if (meant) return [{ ...value, kind: meant }];
  return [kind ? value : { ...value, kind: listKind ?? guessKind(value) }];
}

function refuseIfCutOff(batch: Batch, documents: unknown[]): void {
  const finished = batch.last ? documents : documents.slice(0, -1);
  // kubectl writes a list's kind after its items.
  const openList = finished.some(
    (list) =>
      isRecord(list) &&
      'items' in list &&
      'apiVersion' in list &&
      'List'.startsWith(`${text(list.kind) ?? ''}`) &&
      list.kind !== 'List',
  );
  const lacking = openList ? 'the list has no closing "kind: List"' : batch.last && unfinished(documents.at(-1));
  if (lacking) throw new InputError(batch.source, `${lacking}, so the text ${CUT_OFF}`, lastLine(batch));
}

function unfinished(document: unknown): string | undefined {
  if (!isRecord(document) || 'items' in document) return undefined;
  const kind = text(document.kind) ?? guessKind(document) ?? '';
  const barelyBegun = document.apiVersion === 'v1' && !document.metadata && !document.spec && !document.status;
  if (barelyBegun && KINDS.some((known) => known.startsWith(kind))) return 'the last object has hardly begun';
  const field = isKind(kind) ? missingEnding({ ...document, kind }) : undefined;
  return field && `${nameOf({ ...document, kind })} ends before its ${field}`;
}

/** The parsers keep no positions, but a bad size is the first `storage` with that value. */
function lineOf(batch: Batch, flaw: UnreadableObject): number | undefined {
  const value = /^\S+ is "?(.*?)"?, which/.exec(flaw.message)?.[1];
  const sizes = batch.text.matchAll(/(?<![\\\w:])storage"?: *["']?([^"'\r\n}]*)/g);
  const at = [...sizes].find(([, spelled]) => spelled?.trim().replace(/,$| +#.*/, '') === value)?.index;
  return at === undefined ? undefined : lineAt(batch, at);
}
