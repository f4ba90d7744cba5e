import { MAX_NESTING } from '#domain/log/nesting';
import { countLines, looksLikeJson, mayHaveAnchors, tooLong, type Batch } from './batches.js';
import { InputError } from './input-error.js';
import { hasMoreValuesThan, MAX_ALIASED_VALUES, MAX_YAML_DOCUMENT, nestsTooDeep, TOO_DEEP } from './limits.js';

export const DUMP_COMMAND = 'kubectl get pvc,pv,sc,pods,sts,events -A -o yaml --show-managed-fields';
export const CUT_OFF = 'is cut off; copy or save all of the output again';

/** What people bring instead of objects, known by a line that no manifest has. */
const MISTAKES: [RegExp, string][] = [
  // oxlint-disable-next-line no-control-regex
  [/\0/, 'this is not text; unpack it if it is compressed, or save it as UTF-8'],
  [
    /^Name:[ \t]+\S.*\r?\n[A-Z][\w ]*:\s/m,
    `this is the output of kubectl describe, which leaves out the fields that matter; use: ${DUMP_COMMAND}`,
  ],
  [
    /^(?:NAMESPACE|NAME|LAST SEEN)[ \t]+[A-Z]{3}/m,
    `this is kubectl's table, which leaves out the fields that matter; add -o yaml, as in: ${DUMP_COMMAND}`,
  ],
  [
    /^(?:error: |Error from server|The connection to the server|Unable to connect|No resources found)/m,
    'this is a message from kubectl, not an object; put right what it says, or remove the line',
  ],
];

/** The line of the source that holds a position of the batch's text, or of a form of it with the same lines. */
export const lineAt = (batch: Batch, position: number, text = batch.text): number =>
  batch.firstLine + countLines(text.slice(0, position));

export const lastLine = (batch: Batch): number => lineAt(batch, batch.text.trimEnd().length);

/** The YAML or JSON documents of a batch. */
export async function parseDocuments(batch: Batch): Promise<unknown[]> {
  const documents = parseJson(batch.text) ?? (await parsePaste(batch));
  if (documents.some((document) => nestsTooDeep(document))) throw new InputError(batch.source, TOO_DEEP);
  return documents;
}

/** Undefined if it is no JSON. It may be YAML in flow style or JSON with comments; if not, that parser names the line. */
function parseJson(text: string): unknown[] | undefined {
  if (!looksLikeJson(text)) return undefined;
  const one = attempt(text);
  if (one !== undefined) return [one];
  // Documents may follow one another, as from jq. No line break can stand inside a JSON string.
  return attempt(`[${text.replace(/\}[ \t\r]*\n\s*\{/g, '},{')}]`) as unknown[] | undefined;
}

function attempt(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

async function parsePaste(batch: Batch): Promise<unknown[]> {
  if (looksLikeJson(batch.text) && !/[}\]]\s*(?:(?:#|```|\$ ).*\s*)*$/.test(batch.text.slice(-1000))) {
    throw new InputError(batch.source, `the JSON ${CUT_OFF}`, lastLine(batch));
  }
  if (batch.text.length > MAX_YAML_DOCUMENT) throw tooLong(batch.source, MAX_YAML_DOCUMENT);
  const text = tidy(batch.text);
  for (const [sign, problem] of MISTAKES) {
    const at = text.search(sign);
    if (at !== -1) throw new InputError(batch.source, problem, lineAt(batch, at, text));
  }
  return parseJson(text.replace(/^(?:---|#.*)\r?$/gm, '')) ?? parseYaml(batch, text);
}

/** Undoes what tickets, chats and terminals do to text. Every line stays where it was. */
function tidy(pasted: string): string {
  const spaced = pasted.replaceAll('\u00A0', ' ').replaceAll('\uFEFF', '');
  const indent = /^([ \t]*)(?!#|\/\/|```|\$ |---)\S/m.exec(spaced)?.[1] ?? '';
  const unindented = indent === '' ? spaced : spaced.replace(new RegExp(`^${indent}`, 'gm'), '');
  return (
    unindented
      .replace(/^\/\/.*/gm, '')
      .replace(/^(?:```|\$ ).*/gm, '---')
      // The outputs of two kubectl commands, one after the other.
      .replace(/^metadata:(\r?\n) {2}resourceVersion: (?:""|'')(?=\s*\napiVersion:)/gm, '$1---')
  );
}

async function parseYaml(batch: Batch, text: string): Promise<unknown[]> {
  const { loadAll, CORE_SCHEMA, boolYaml11Tag, mergeTag, YAMLException } = await import('js-yaml');
  let documents: unknown[];
  try {
    // As in kubectl, `yes` is true and `<<` merges. Timestamps stay text.
    const schema = CORE_SCHEMA.withTags(boolYaml11Tag, mergeTag);
    documents = loadAll(text, { schema, maxDepth: MAX_NESTING, maxTotalMergeKeys: MAX_ALIASED_VALUES });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const position = Math.min(error.mark?.position ?? 0, text.trimEnd().length);
    const onLastLine = !text.trimEnd().includes('\n', position);
    throw new InputError(batch.source, explain(error.reason, onLastLine), lineAt(batch, position, text));
  }
  if (mayHaveAnchors(text) && hasMoreValuesThan(documents, text.length + MAX_ALIASED_VALUES)) {
    throw new InputError(batch.source, TOO_MANY_ALIASES);
  }
  return documents;
}

const TOO_MANY_ALIASES = `its YAML aliases add more than the limit of ${MAX_ALIASED_VALUES} values; write them out`;

function explain(reason: string, onLastLine: boolean): string {
  if (reason.includes('maxDepth')) return TOO_DEEP;
  if (reason.includes('maxTotalMergeKeys')) return TOO_MANY_ALIASES;
  if (reason.includes('duplicated mapping key')) return 'a key appears twice; put a line with --- between two objects';
  if (onLastLine) return `the text ends badly (${reason}), so it probably ${CUT_OFF}`;
  return `this is not valid YAML or JSON (${reason}); correct the line, or save kubectl's output again`;
}
