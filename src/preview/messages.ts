/** What a previewed page and its host say to each other. The host trusts none of it. */
import type { Cookie } from './cookies.ts';

/** Posted to the embedding window by each new frame, with the port for all that follows. */
export const GREETING = 'hermitsh-preview';

export type StorageName = 'localStorage' | 'sessionStorage';

/** The host's answer to the greeting. */
export interface Welcome {
  /** The page to show, as the server knows it. */
  readonly url: string;
  readonly keys: readonly string[];
  readonly cookies: readonly Cookie[];
  readonly storage: Readonly<Record<StorageName, ReadonlyMap<string, string>>>;
  /** Why the page has no real address, if it was meant to. */
  readonly refusal?: string;
}

export interface RelayedRequest {
  readonly url: string;
  readonly method: string;
  readonly headers: [name: string, value: string][];
  readonly body?: ArrayBuffer;
  readonly credentials?: RequestCredentials;
  /** With `manual`, a redirect is the response. */
  readonly redirect?: RequestRedirect;
}

/** A null value removes the item, and a null key all of them. */
export type StorageChange = readonly [key: string | null, value: string | null];

/** `page`, `fetch` and `socket` come with a port of their own, on which they are answered. */
export type FrameMessage =
  | { readonly kind: 'page' }
  | { readonly kind: 'fetch'; readonly request: RelayedRequest }
  | { readonly kind: 'socket'; readonly url: string; readonly protocols: readonly string[] }
  | { readonly kind: 'navigate'; readonly request: RelayedRequest }
  | { readonly kind: 'refused'; readonly reason: string }
  | { readonly kind: 'moved'; readonly url: string }
  | { readonly kind: 'cookie'; readonly text: string; readonly path: string }
  | { readonly kind: 'storage'; readonly name: StorageName; readonly change: StorageChange }
  | { readonly kind: 'key'; readonly event: KeyboardEventInit };

/** The page answers each message with `pull`, and the host answers with `sent`. */
export type SocketAnswer =
  | { readonly kind: 'open'; readonly protocol: string; readonly cookies: readonly Cookie[] }
  | { readonly kind: 'message'; readonly data: string | Uint8Array }
  | { readonly kind: 'sent' }
  | { readonly kind: 'close'; readonly code: number; readonly reason: string };

export type SocketDemand =
  | { readonly kind: 'pull' }
  | { readonly kind: 'send'; readonly data: string | Blob }
  | { readonly kind: 'close'; readonly code?: number; readonly reason?: string };

/** The code of a WebSocket that ended without a closing handshake. */
export const LOST = 1006;

const LOOPBACK_NAMES = ['localhost', '127.0.0.1'];

export const isOnPort = (url: URL, port: number): boolean =>
  url.protocol === 'http:' && LOOPBACK_NAMES.includes(url.hostname) && portOf(url) === port;

export const portOf = (url: URL): number => Number(url.port || 80);

export const pathOf = (url: URL): string => url.pathname + url.search + url.hash;

/** The whole URL, if the reference is to that port. */
export function urlOnPort(port: number, reference: string, base?: string): string | undefined {
  const url = URL.canParse(reference, base) && new URL(reference, base);
  return url && isOnPort(url, port) ? url.href : undefined;
}

export const getRequest = (url: string): RelayedRequest => ({
  url,
  method: 'GET',
  headers: [['accept', 'text/html,*/*;q=0.8']],
});

export async function plainRequest(request: Request): Promise<RelayedRequest> {
  const { url, method, headers, credentials, redirect } = request;
  const body = method === 'GET' || method === 'HEAD' ? undefined : await request.arrayBuffer();
  return { url, method, headers: [...headers], body, credentials, redirect };
}
