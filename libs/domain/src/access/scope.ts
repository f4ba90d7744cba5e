/** Some namespaces of some clusters. A list that is absent stands for all. */
export interface Area {
  clusters?: string[];
  namespaces?: string[];
}

/** What a caller may see: the union of these areas. */
export type Scope = readonly Area[];

const covers = (area: Area, cluster: string): boolean => area.clusters?.includes(cluster) ?? true;

export const seesCluster = (scope: Scope, cluster: string): boolean => scope.some((area) => covers(area, cluster));

/** What belongs to no namespace is seen only by those who see the whole cluster. */
export const allows = (scope: Scope, cluster: string, namespace: string | null): boolean =>
  scope.some(
    (area) =>
      covers(area, cluster) && (!area.namespaces || (namespace !== null && area.namespaces.includes(namespace))),
  );

export const isUnlimited = (scope: Scope): boolean => scope.some((area) => !area.clusters && !area.namespaces);

/** The clusters of a scope, whole. */
export const everyNamespace = (scope: Scope): Scope => scope.map(({ clusters }) => ({ clusters }));
