import {
  keepPreviousData,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { api, body, hasStatus, queryClient, REFRESH_INTERVAL, SESSION_KEY } from './client.js';
import type { paths } from './schema.js';
import type { ClaimPath, Cluster, Schemas } from './types.js';

export const CLAIM = '/v1/clusters/{cluster}/namespaces/{namespace}/claims/{name}';

export const PAGE_SIZE = 50;

type Json<Path extends keyof paths> = paths[Path] extends {
  get: { responses: { 200: { content: { 'application/json': infer Body } } } };
}
  ? Body
  : never;

type JsonRoute = { [Path in keyof paths]: [Json<Path>] extends [never] ? never : Path }[keyof paths];

type Parameters<Path extends JsonRoute> = paths[Path]['get']['parameters'];

/** Names are checked against the OpenAPI document. Values may come from the address, and the server judges them. */
type Query<Path extends JsonRoute> = { [Name in keyof NonNullable<Parameters<Path>['query']>]?: string | number };

interface Request<Path extends JsonRoute> {
  path?: Parameters<Path>['path'];
  query?: Query<Path>;
  enabled?: boolean;
  /** Keeps the last answer on show while the one to a changed query loads. */
  steady?: boolean;
  refetchInterval?: number;
}

const get = api.GET as <Data>(route: string, init: object) => Promise<{ data?: Data }>;

/** A connection that hangs must show as a failure, or old data would stay on show as if it were fresh. */
const withinPatience = (signal: AbortSignal): AbortSignal => AbortSignal.any([signal, AbortSignal.timeout(45_000)]);

/** A GET route's answer, kept fresh. */
export function useApi<Path extends JsonRoute>(
  route: Path,
  { path, query, steady, ...options }: Request<Path> = {},
): UseQueryResult<Json<Path>> {
  return useQuery<Json<Path>>({
    queryKey: [route, path, query],
    queryFn: ({ signal }) => body(get<Json<Path>>(route, { params: { path, query }, signal: withinPatience(signal) })),
    placeholderData: steady ? keepPreviousData : undefined,
    ...options,
  });
}

export const useSession = (): UseQueryResult<Schemas['Session']> =>
  useQuery({
    queryKey: SESSION_KEY,
    queryFn: () => body(api.GET('/v1/session')),
    refetchInterval: ({ state }) => (state.error && !hasStatus(state.error, 401) ? REFRESH_INTERVAL : false),
    refetchOnWindowFocus: false,
    staleTime: Infinity,
  });

export const useMayOperate = (): boolean => useSession().data?.roles.includes('operate') ?? false;

export const useClusters = (): UseQueryResult<Schemas['ClusterPage']> =>
  useApi('/v1/clusters', { query: { limit: 1000 } });

export const useCluster = (name: string): Cluster | undefined =>
  useClusters().data?.items.find((cluster) => cluster.name === name);

export const useTimeline = (path: ClaimPath | undefined, uid: string): UseQueryResult<Schemas['Timeline']> =>
  useApi(`${CLAIM}/timeline`, { path, query: { uid }, enabled: path !== undefined });

/** A write, after which everything on show is read again. */
export const useChange = <Input = void>(
  write: (input: Input) => Promise<unknown>,
): UseMutationResult<unknown, Error, Input> =>
  useMutation({ mutationFn: write, onSuccess: () => queryClient.invalidateQueries() });
