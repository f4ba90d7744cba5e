import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import createClient from 'openapi-fetch';
import type { paths } from './schema.js';
import { readToken } from './token.js';
import type { Schemas } from './types.js';

export const REFRESH_INTERVAL = 5000;

export class ApiError extends Error {
  constructor(
    message: string,
    /** Absent where no answer came. */
    readonly status?: number,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

export const api = createClient<paths>();

api.use({
  onRequest({ request }) {
    const token = readToken();
    if (token) request.headers.set('authorization', `Bearer ${token}`);
  },
  async onResponse({ response }) {
    if (response.ok) return;
    // A proxy in front of the API answers with no problem document.
    const problem = (await response.json().catch(() => null)) as Partial<Schemas['Problem']> | null;
    throw new ApiError(problem?.detail ?? `The server answered with status ${response.status}.`, response.status);
  },
  onError: () => new ApiError('The voltrail server cannot be reached. Check your connection, and that it is running.'),
});

/** The body of an answer. Anything but a success has thrown by now. */
export const body = async <Data>(answer: Promise<{ data?: Data }>): Promise<Data> => (await answer).data as Data;

export const SESSION_KEY = ['session'];

/** A token can expire at any time. Asking for the session again then brings up the sign-in. */
function recheckSession(error: Error): void {
  if (hasStatus(error, 401) && queryClient.getQueryState(SESSION_KEY)?.status === 'success') {
    void queryClient.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
  }
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: recheckSession }),
  mutationCache: new MutationCache({ onError: recheckSession }),
  defaultOptions: {
    // The next refresh is the retry. A server on loopback answers even when the browser counts as offline.
    queries: { refetchInterval: REFRESH_INTERVAL, staleTime: 2000, retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});
