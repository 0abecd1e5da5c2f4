import { endToEnd } from './http-writer.ts';

export const MAX_REDIRECTS = 20;
export const REDIRECTS = [301, 302, 303, 307, 308];

export interface Outgoing {
  readonly url: URL;
  readonly method: string;
  readonly headers: Headers;
  readonly body: Uint8Array | ReadableStream<Uint8Array> | undefined;
}

/** The request that a redirect asks for, if it stays in the sandbox and can be made again. */
export function redirected(request: Outgoing, { status, headers }: Response): Outgoing | undefined {
  const location = headers.get('location');
  if (location === null || !URL.canParse(location, request.url)) return undefined;
  const url = new URL(location, request.url);
  if (url.protocol !== 'http:' || !['localhost', '127.0.0.1'].includes(url.hostname)) return undefined;
  const privateHeaders =
    url.port === request.url.port ? [] : ['authorization', 'cookie', 'host', 'proxy-authorization'];
  if (status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST') {
    const kept = endToEnd(request.headers, 'content-type', 'content-length', ...privateHeaders);
    return { url, method: 'GET', headers: kept, body: undefined };
  }
  if (request.body instanceof ReadableStream) return undefined;
  return { ...request, url, headers: endToEnd(request.headers, ...privateHeaders) };
}
