import { isRecord } from '#domain/kubernetes/fields';
import type { KubeObject } from '#domain/kubernetes/objects';
import type { AuditRecord } from '#domain/log/entry';
import { InputError } from '../input/input-error.js';
import { MEBIBYTE } from '../input/limits.js';
import { auditRecords } from './audit-event.js';
import { fromCloudAuditLog, gkeClusterOf } from './cloud-audit-log.js';

/** A file of one event on each line may have any size. */
export const MAX_DOCUMENT_LENGTH = 128 * MEBIBYTE;
const MAX_WRAPPING = 8;

/** The fields in which the API server, CloudWatch Logs, its Insights and Cloud Logging wrap events. */
const WRAPPERS = ['items', 'events', 'logEvents', 'results', 'entries', 'message', '@message', 'value'];
/** CloudWatch's export to S3 puts the time before each line, and `aws logs tail` the stream too. */
const LINE_PREFIX = /^\d{4}-\d\d-\d\dT\S+\s+(?:[\w-]+\s+)?/;

const FORMATS =
  'expected a recording, an export, an audit log of the API server, or its export from CloudWatch or Cloud Logging as JSON';

/** The records about storage in an audit log or a cloud's export of one, given as batches of lines. */
export async function* readAuditFile(source: string, pieces: AsyncIterable<string[]>): AsyncGenerator<AuditRecord> {
  let events = 0;
  let gkeCluster: string | undefined;
  for await (const document of documentsIn(source, pieces)) {
    for (const event of eventsIn(document, MAX_WRAPPING)) {
      events += 1;
      const fromGke = isRecord(event.protoPayload);
      const found = auditRecords(fromGke ? fromCloudAuditLog(event) : event);
      if (fromGke && found.length > 0 && (gkeCluster ??= gkeClusterOf(event)) !== gkeClusterOf(event)) {
        const problem = `it mixes the clusters ${gkeCluster} and ${gkeClusterOf(event)}`;
        throw new InputError(source, `${problem}; export one, with resource.labels.cluster_name in the filter`);
      }
      yield* found;
    }
  }
  if (events === 0) throw new InputError(source, `it holds no audit event; ${FORMATS}`);
}

function* eventsIn(value: unknown, depth: number): Generator<KubeObject> {
  if (depth === 0) return;
  if (typeof value === 'string') yield* eventsIn(parsed(value), depth - 1);
  else if (Array.isArray(value)) for (const item of value) yield* eventsIn(item, depth - 1);
  else if (!isRecord(value)) return;
  else if ('auditID' in value || isRecord(value.protoPayload)) yield value;
  else for (const field of WRAPPERS) yield* eventsIn(value[field], depth - 1);
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** One JSON value on each line, or indented ones, each of which ends with a bracket at the start of a line. */
async function* documentsIn(source: string, pieces: AsyncIterable<string[]>): AsyncGenerator {
  let open: string[] = [];
  let openLength = 0;
  let line = 0;
  for await (const lines of pieces)
    for (const text of lines) {
      line += 1;
      if (open.length > 0 || /^\s*(?:\{\s*$|\[\s*\{?\s*$)/.test(text)) {
        open.push(text);
        openLength += text.length;
        if (openLength > MAX_DOCUMENT_LENGTH) throw tooLong(source);
        if (text.trimEnd() !== (open[0]?.includes('[') ? ']' : '}')) continue;
        yield parsed(open.join('\n')) ?? damaged(source, line - open.length + 1);
        open = [];
        openLength = 0;
      } else if (text.trim() !== '') {
        const json = text.replace(LINE_PREFIX, '');
        // An EKS log group also holds the plain text that the other components print.
        if (json === text || json.startsWith('{')) yield parsed(json) ?? damaged(source, line);
      }
    }
  if (open.length > 0) yield parsed(open.join('\n')) ?? damaged(source, line - open.length + 1);
}

const tooLong = (source: string): InputError =>
  new InputError(
    source,
    `it holds a JSON document above the limit of ${MAX_DOCUMENT_LENGTH / MEBIBYTE} MiB; export a shorter period, ` +
      `or put one event on each line with jq -c`,
  );

function damaged(source: string, line: number): never {
  throw new InputError(source, `what begins here is cut off or is not JSON; ${FORMATS}`, line);
}
