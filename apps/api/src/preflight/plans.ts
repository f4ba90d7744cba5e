import type { EntityManager } from 'typeorm';
import { kubectlFor } from '#domain/anomalies/kubectl';
import { claimKey } from '#domain/kubernetes/claim';
import type { VolumeClass } from '#domain/kubernetes/classes';
import { ATTRIBUTES_CLASS, STORAGE_CLASS } from '#domain/kubernetes/objects';
import type { Pod } from '#domain/kubernetes/pod';
import { coverageOf } from '#domain/log/coverage';
import type { Budgets, Plan, Wish } from '#domain/preflight/plan';
import { contextOf } from '#domain/log/cluster-name';
import { requireCluster } from '#event-log/clusters';
import { readCoverage } from '#event-log/read';
import { podsUsing, precedents, recentOperations } from '#read-model/queries/bulk';
import type { ClaimRow } from '#read-model/queries/claims';
import { classesNamed } from '#read-model/queries/classes';
import type { Filter } from '#read-model/queries/filter';

export interface PlanRequest extends Filter, Wish {
  budgets: Budgets;
}

/** Gathers what preflight needs for these claims of one cluster, in a few queries for all. */
export async function readPlans(
  manager: EntityManager,
  cluster: string,
  rows: ClaimRow[],
  request: PlanRequest,
): Promise<Plan[]> {
  const claims = rows.map(({ claim }) => claim.view);
  const { context, watermark } = await requireCluster(manager, cluster);
  const coverage = await readCoverage(manager, cluster);
  const existing = async (
    kind: string,
    names: (string | undefined)[],
  ): Promise<Map<string | undefined, VolumeClass>> => {
    const found = await classesNamed(
      manager,
      cluster,
      kind,
      names.filter((name) => name !== undefined),
    );
    return new Map(found.filter(({ goneAt }) => goneAt === null).map(({ view }) => [view.name, view]));
  };
  const classNames = [...new Set(claims.map(({ storageClass }) => storageClass))];
  const storageClasses = await existing(STORAGE_CLASS, classNames);
  const attributesClasses = await existing(ATTRIBUTES_CLASS, [request.volumeAttributesClass]);
  const pods = byClaim(await podsUsing(manager, cluster, claims));
  const operations = await recentOperations(
    manager,
    cluster,
    claims.map(({ uid }) => uid),
  );
  const byClass = new Map<string | undefined, Plan['precedents']>();
  for (const name of classNames) {
    byClass.set(name, {
      resize: request.size ? await precedents(manager, request, cluster, name, 'resize') : [],
      modify: request.volumeAttributesClass ? await precedents(manager, request, cluster, name, 'modify') : [],
    });
  }
  return rows.map(({ claim: { view: claim }, volume, statefulSet, openAnomalies }) => ({
    now: Date.now(),
    watermark,
    kubectl: kubectlFor(contextOf({ context, name: cluster })),
    budgets: request.budgets,
    coverageOf: (kind, namespace) => coverageOf(coverage, kind, namespace),
    claim,
    volume: volume ?? undefined,
    storageClass: storageClasses.get(claim.storageClass),
    attributesClass: attributesClasses.get(request.volumeAttributesClass),
    pods: pods.get(claimKey(claim)) ?? [],
    statefulSet: statefulSet ?? undefined,
    openAnomalies,
    operations: operations.get(claim.uid) ?? [],
    precedents: byClass.get(claim.storageClass) ?? { resize: [], modify: [] },
  }));
}

function byClaim(pods: Pod[]): Map<string, Pod[]> {
  const users = new Map<string, Pod[]>();
  for (const pod of pods) {
    for (const { claim } of pod.claims) {
      const key = claimKey({ namespace: pod.namespace, name: claim });
      if (!users.get(key)?.push(pod)) users.set(key, [pod]);
    }
  }
  return users;
}
