const KEY = 'voltrail.token';

export const readToken = (): string | null => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

/** Without `remember`, the token goes when the tab closes. */
export function saveToken(token: string, remember: boolean): void {
  forgetToken();
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
}

export function forgetToken(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}
