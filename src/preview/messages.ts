/** What a previewed page and its host say to each other. The host trusts none of it. */

/** Posted to the embedding window by each new page, with the port for all that follows. */
export const GREETING = 'hermitsh-preview';

export interface RelayedRequest {
  readonly url: string;
  readonly method: string;
  readonly headers: [name: string, value: string][];
  readonly body?: ArrayBuffer;
}

/** `page` and `fetch` come with a port of their own, on which they are answered. */
export type FrameMessage =
  | { readonly kind: 'page' }
  | { readonly kind: 'fetch'; readonly request: RelayedRequest }
  | { readonly kind: 'navigate'; readonly request: RelayedRequest };

export interface ResponseHead {
  readonly kind: 'head';
  readonly url: string;
  readonly redirected: boolean;
  readonly status: number;
  readonly statusText: string;
  readonly headers: [name: string, value: string][];
}

/** The head comes unasked. Each `pull` then gets one chunk or the end, so a slow reader holds the server back. */
export type Answer =
  | ResponseHead
  | { readonly kind: 'chunk'; readonly bytes: Uint8Array }
  | { readonly kind: 'end' }
  | { readonly kind: 'failure'; readonly message: string };

export type Demand = 'pull' | 'cancel';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1'];

export const isOnPort = (url: URL, port: number): boolean =>
  url.protocol === 'http:' && LOOPBACK_NAMES.includes(url.hostname) && portOf(url) === port;

export const portOf = (url: URL): number => Number(url.port || 80);

export const getRequest = (url: string): RelayedRequest => ({
  url,
  method: 'GET',
  headers: [['accept', 'text/html,*/*;q=0.8']],
});
