import { MAX_AUDIT_NAME } from '#domain/audit/record';
import { integer, record, records, text, texts, time } from '#domain/kubernetes/fields';
import {
  ATTRIBUTES_CLASS,
  CLAIM,
  isNamespaced,
  STORAGE_CLASS,
  VOLUME,
  type Kind,
  type KubeObject,
} from '#domain/kubernetes/objects';
import type { AuditRecord } from '#domain/log/entry';
import { iso } from '#domain/time';

const KINDS = new Map<string, Kind>([
  ['/persistentvolumeclaims', CLAIM],
  ['/persistentvolumes', VOLUME],
  ['storage.k8s.io/storageclasses', STORAGE_CLASS],
  ['storage.k8s.io/volumeattributesclasses', ATTRIBUTES_CLASS],
]);
const WRITES = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);

const MAX_MESSAGE = 2000;
const MAX_GROUPS = 50;

/** Clients choose much of an audit event, and its texts are indexed. */
const short = (value: unknown, length = MAX_AUDIT_NAME): string | null =>
  typeof value === 'string' ? (text(value.slice(0, length)) ?? null) : null;

/**
 * What an `audit.k8s.io` Event says about storage: usually one record or none, and for the deletion of a collection
 * one for each object. No request or response body is kept.
 */
export function auditRecords(event: KubeObject): AuditRecord[] {
  const target = record(event.objectRef);
  const kind = KINDS.get(`${text(target.apiGroup) ?? ''}/${text(target.resource) ?? ''}`);
  const verb = text(event.verb) ?? '';
  if (kind === undefined || !WRITES.has(verb) || (event.stage ?? 'ResponseComplete') !== 'ResponseComplete') return [];

  const response = record(event.responseObject);
  const status = { ...(response.kind === 'Status' && response), ...record(event.responseStatus) };
  const code = integer(status.code) ?? 0;
  const at = time(event.requestReceivedTimestamp) ?? time(event.stageTimestamp);
  const caller = record(event.user);
  const impersonated = short(record(event.impersonatedUser).username);
  const user = impersonated ?? short(caller.username);
  if (at === undefined || user === null || isDryRun(event) || !isWorthKeeping(code, text(status.message))) return [];

  const succeeded = code < 300;
  const objects = verb === 'deletecollection' ? records(response.items) : [response];
  return objects.flatMap((object) => {
    const metadata = record(object.metadata);
    const name = short(metadata.name) ?? short(target.name) ?? short(record(record(event.requestObject).metadata).name);
    if (name === null) return [];
    return {
      auditId: short(event.auditID) ?? '',
      at: iso(at),
      verb,
      kind,
      namespace: isNamespaced(kind) ? (short(metadata.namespace) ?? short(target.namespace)) : null,
      name,
      subresource: short(target.subresource),
      uid: short(metadata.uid) ?? short(record(status.details).uid) ?? short(target.uid),
      // The resourceVersion in objectRef is the one that the client started from, not the one that it made.
      resourceVersion: succeeded ? short(metadata.resourceVersion) : null,
      user,
      groups: texts(record(impersonated === null ? caller : event.impersonatedUser).groups)
        .slice(0, MAX_GROUPS)
        .flatMap((group) => short(group) ?? []),
      impersonatedBy: impersonated === null ? null : short(caller.username),
      userAgent: short(event.userAgent),
      code,
      message: succeeded ? null : reasonOf(kind, status),
      requestedSize: kind === CLAIM ? requested(event.requestObject, 'spec/resources/requests/storage') : null,
      requestedAttributesClass:
        kind === CLAIM ? requested(event.requestObject, 'spec/volumeAttributesClassName') : null,
    };
  });
}

/** kubectl puts the option in the query of a write, but in the body of a deletion. */
const isDryRun = ({ requestURI, requestObject }: KubeObject): boolean =>
  /[?&]dryRun=All\b/.test(text(requestURI) ?? '') || texts(record(requestObject).dryRun).length > 0;

/** Clients lose races, are throttled and miss deleted objects all day. A conflict between field managers is a refusal. */
function isWorthKeeping(code: number, message = ''): boolean {
  if (code === 409) return message.startsWith('Apply failed');
  return code >= 200 && code < 600 && code !== 404 && code !== 429;
}

/** A message about a class may quote its parameters, which can hold passwords. */
const reasonOf = (kind: Kind, { message, reason }: KubeObject): string | null =>
  (kind === CLAIM || kind === VOLUME ? short(message, MAX_MESSAGE) : null) ?? short(reason);

/** The value at a path in a whole object, a merge patch or a JSON patch. */
function requested(body: unknown, path: string): string | null {
  const writes = Array.isArray(body)
    ? records(body).filter(({ op }) => op === 'add' || op === 'replace')
    : [{ path: '', value: body }];
  const write = writes.findLast((candidate) => `/${path}/`.startsWith(`${text(candidate.path) ?? ''}/`));
  const below = `/${path}`.slice(text(write?.path)?.length).split('/').slice(1);
  const value = below.reduce((parent, key) => record(parent)[key], write?.value);
  return short(typeof value === 'number' ? String(value) : value);
}
