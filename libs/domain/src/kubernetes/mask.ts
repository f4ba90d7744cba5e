import { isRecord, record } from './fields.js';
import type { KubeObject } from './objects.js';

const MASK = '***';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const CREDENTIAL = /passw(or)?d|passphrase|secret|token|credential|key$|pwd$/i;
// These say where a credential is kept, which auditors need, and are none themselves.
const REFERENCE = /(name|namespace|ref|id|arn|path|url)$|kms|^tagSpecification|topology/i;
const PASSWORD_IN_URL = /(?<=:\/\/[^/:@\s]{0,256}:)[^/@\s]+(?=@)/g;
const PASSWORD_OPTION = /(?<=(?:^|,)(?:pass|password|secret)=)[^,]+/gi;

/** A class with the passwords and keys in its parameters and mount options masked, in kubectl's copy of them too. */
export function maskCredentials(object: KubeObject): KubeObject {
  const masked = maskSettings(object);
  const metadata = record(object.metadata);
  const annotations = record(metadata.annotations);
  const applied = annotations[LAST_APPLIED];
  if (typeof applied !== 'string') return masked;
  return { ...masked, metadata: { ...metadata, annotations: { ...annotations, [LAST_APPLIED]: maskCopy(applied) } } };
}

function maskSettings(object: KubeObject): KubeObject {
  const masked = { ...object };
  if (isRecord(object.parameters)) {
    masked.parameters = Object.fromEntries(
      Object.entries(object.parameters).map(([key, value]) => [
        key,
        CREDENTIAL.test(key) && !REFERENCE.test(key) ? MASK : maskWithin(value),
      ]),
    );
  }
  if (Array.isArray(object.mountOptions)) masked.mountOptions = object.mountOptions.map(maskWithin);
  return masked;
}

const maskWithin = (value: unknown): unknown =>
  typeof value === 'string' ? value.replace(PASSWORD_IN_URL, MASK).replace(PASSWORD_OPTION, MASK) : value;

function maskCopy(applied: string): string {
  try {
    const copy = record(JSON.parse(applied));
    const masked = JSON.stringify(maskSettings(copy));
    return masked === JSON.stringify(copy) ? applied : `${masked}\n`;
  } catch {
    // What cannot be read cannot be shown to hold no credential.
    return MASK;
  }
}
