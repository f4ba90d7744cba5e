import type { ClaimPath } from './api/types.js';

export function withQuery(path: string, query: Record<string, string | null | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function claimUrl({ cluster, namespace, name }: ClaimPath): string {
  return ['', 'clusters', cluster, 'namespaces', namespace, 'claims', name].map(encodeURIComponent).join('/');
}

/** `key` is `namespace/name`. */
export function claimPathOf(cluster: string, key: string): ClaimPath {
  const [namespace = '', ...name] = key.split('/');
  return { cluster, namespace, name: name.join('/') };
}
