/** Turns a request on the preview's origin into one of the sandbox's server, and its reply back. */
import pageSource from 'hermitsh:preview-page';
import { encodeText } from '../../base/bytes.ts';
import { messageOf } from '../../base/errors.ts';
import { pathOf, type RelayedRequest, urlOnPort } from '../messages.ts';
import { ask, type Link } from '../page/link.ts';
import type { Reply } from '../replies.ts';
import { statusMarkup } from '../status.ts';
import { toServer } from './addresses.ts';
import { inserting } from './insert.ts';
import { PAGE_SCRIPT_PATH } from './names.ts';

/** They would keep the page out of a frame, keep our script out of the page, or reach beyond the preview. */
const DROPPED_HEADERS = /^(content-security-policy.*|x-frame-options|clear-site-data|link|report(-to|ing-endpoints))$/;

/** The service worker also takes requests that name the server outright. */
const policyFor = (port: number): string =>
  [
    `default-src 'self' http://localhost:${port} http://127.0.0.1:${port} blob: data: 'unsafe-inline' 'unsafe-eval'`,
    "frame-src 'self' blob: data:",
    "object-src 'none'",
    "form-action 'self'",
  ].join('; ');

function ownReply(url: string, status: number, type: string, text: string): Reply {
  const headers: [string, string][] = [['content-type', `${type};charset=utf-8`]];
  return {
    head: { url, redirected: false, status, statusText: '', headers, cookies: [] },
    body: new Response(text).body,
  };
}

function askServer(link: Link, request: RelayedRequest, signal: AbortSignal): Promise<Reply> {
  const url = toServer(request.url, link.port);
  const headers = request.headers.map(([name, value]): [string, string] => [
    name,
    name === 'referer' || name === 'origin' ? value.replace(location.origin, `http://localhost:${link.port}`) : value,
  ]);
  // The browser follows redirects, so that the page has the address that they lead to.
  return ask(link, { kind: 'fetch', request: { ...request, url, headers, redirect: 'manual' } }, signal);
}

const isPage = (destination: RequestDestination, headers: Headers): boolean =>
  /frame$/.test(destination) && /^text\/html/i.test(headers.get('content-type') ?? 'text/html');

export async function serve(
  link: Link,
  request: RelayedRequest,
  destination: RequestDestination,
  signal: AbortSignal,
): Promise<Reply> {
  const { url } = request;
  if (url === location.origin + PAGE_SCRIPT_PATH) return ownReply(url, 200, 'text/javascript', pageSource);
  const { head, body } = await askServer(link, request, signal).catch((error): Reply => {
    if (!/frame$/.test(destination)) throw error;
    return ownReply(url, 502, 'text/html', statusMarkup(`The page could not be loaded: ${messageOf(error)}`));
  });
  const headers = new Headers(head.headers.filter(([name]) => !DROPPED_HEADERS.test(name)));
  const target = headers.has('location') && urlOnPort(link.port, headers.get('location') as string, head.url);
  if (target) headers.set('location', location.origin + pathOf(new URL(target)));
  if (/frame$|worker$/.test(destination)) headers.set('content-security-policy', policyFor(link.port));
  if (!body || !isPage(destination, headers)) return { head: { ...head, headers: [...headers] }, body };
  headers.delete('content-length');
  if (!headers.has('content-type')) headers.set('content-type', 'text/html');
  const ourScript = inserting(encodeText(`<script src="${PAGE_SCRIPT_PATH}"></script>`));
  return { head: { ...head, headers: [...headers] }, body: body.pipeThrough(ourScript) };
}
