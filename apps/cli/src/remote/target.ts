import type { ClaimItem } from '#api/claims/claim.schema';
import { UserError } from '#platform/errors';
import { harmless } from '../terminal/text.js';
import type { RemoteOptions, Session } from './session.js';

/** One claim, those of a StatefulSet, or those that a selector matches. The fields are the API's filters. */
export interface Target {
  namespace?: string;
  name?: string;
  statefulSet?: string;
  labelSelector?: string;
}

/** The flags of `wait` and `preflight`. */
export interface ChangeOptions extends RemoteOptions {
  statefulset?: string;
  selector?: string;
  size?: string;
  attributesClass?: string;
}

const CLAIM_TYPE = /^(?:pvc|persistentvolumeclaims?)$/i;
const SET_TYPE = /^(?:sts|statefulsets?(?:\.apps)?)$/i;

/** `NAME`, `NAMESPACE/NAME`, or kubectl's `pvc/NAME` and `statefulset/NAME`. */
function parseName(given: string, flagged: string | undefined): Target {
  const [, prefix, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(given) ?? [];
  if (name === undefined) throw new UserError(`${harmless(given)} is no name. Write NAME, pvc/NAME or NAMESPACE/NAME.`);
  if (prefix === undefined || CLAIM_TYPE.test(prefix)) return { name };
  if (SET_TYPE.test(prefix)) return { statefulSet: name };
  if (flagged !== undefined && flagged !== prefix)
    throw new UserError('Give the namespace once: in the name, or with -n.');
  return { namespace: prefix, name };
}

/** What a change is about. It goes with a kubectl command, so the namespace defaults as it does there. */
export function targetOf(given: string | undefined, options: ChangeOptions, session: Session): Target {
  const { statefulset: statefulSet, selector: labelSelector, allNamespaces } = options;
  if ([given, statefulSet, labelSelector].filter(Boolean).length !== 1) {
    throw new UserError('Name one thing: a claim, statefulset/NAME, or a selector with -l.');
  }
  const target = given ? parseName(given, options.namespace) : { statefulSet, labelSelector };
  if (allNamespaces && !labelSelector)
    throw new UserError('-A goes with a selector. Give a name its namespace with -n.');
  return { namespace: allNamespaces ? undefined : (session.namespace ?? 'default'), ...target };
}

export function describeTarget({ namespace, name, statefulSet, labelSelector }: Target): string {
  const what = name ?? (statefulSet ? `of StatefulSet ${statefulSet}` : `with ${labelSelector}`);
  return harmless(`claim ${what} in ${namespace === undefined ? 'any namespace' : `namespace ${namespace}`}`);
}

/** The latest claim that bears or bore a name, in whichever cluster and namespace are left open. */
export async function findClaim(given: string, flagged: string | undefined, session: Session): Promise<ClaimItem> {
  const target = { namespace: session.namespace, ...parseName(given, flagged) };
  if (!target.name) throw new UserError('Name one claim. voltrail claims --statefulset lists those of a StatefulSet.');
  const claims = await session.client.list<ClaimItem>('v1/claims', {
    ...target,
    cluster: session.cluster,
    deleted: true,
  });
  const places = new Set(claims.map(({ cluster, namespace }) => `--cluster ${cluster} -n ${namespace}`));
  const [latest] = claims.sort((a, b) => Date.parse(b.firstSeenAt) - Date.parse(a.firstSeenAt));
  if (!latest)
    throw new UserError(`No ${describeTarget(target)} is known. Look for it with voltrail claims -A --search.`);
  if (places.size > 1) {
    const some = [...places].slice(0, 5).join('; ');
    throw new UserError(harmless(`${places.size} claims are named ${target.name}. Say which: ${some}`));
  }
  return latest;
}

export const claimPath = ({ cluster, namespace, name }: Pick<ClaimItem, 'cluster' | 'namespace' | 'name'>): string =>
  ['v1', 'clusters', cluster, 'namespaces', namespace, 'claims', name].map(encodeURIComponent).join('/');
