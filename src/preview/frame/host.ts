import { plainRequest, portOf, urlOnPort } from '../messages.ts';
import { ask, Link, toResponse } from '../page/link.ts';
import { lacksSite } from '../page/notices.ts';

export const linked = Link.open();

/** Where the page would be if a browser had loaded it, and what its relative URLs start at. */
export const site = { url: new URL('about:blank'), base: 'about:blank' };

/** The whole URL, if the reference is to the previewed server. */
export const onSite = (reference: string, base: string = site.base): string | undefined =>
  reference.trim() === '' ? undefined : urlOnPort(portOf(site.url), reference, base);

/** Pages build addresses from `location`, whose host here is empty and whose origin is "null". */
export function resolve(reference: string): string {
  const meant = reference.replace(/^(?:null|(?:https?:|about:)?\/\/(?::(\d*))?)(?=[/?]|$)/, (_, port?: string) =>
    port ? `http://localhost:${port}` : site.url.origin,
  );
  return new URL(meant, site.base).href;
}

export const fetchPage = async (): Promise<Response> => toResponse(await ask(await linked, { kind: 'page' }));

export async function relay(request: Request): Promise<Response> {
  if (!onSite(request.url)) lacksSite(request.url);
  return toResponse(await ask(await linked, { kind: 'fetch', request: await plainRequest(request) }, request.signal));
}

/** A script, a style sheet, an image or the like. */
export async function fetchResource(url: string): Promise<Response> {
  const response = await relay(new Request(url));
  if (response.ok) return response;
  await response.body?.cancel();
  throw new TypeError(`${url} answered ${response.status}`);
}

export async function navigate(request: Request): Promise<void> {
  (await linked).tell({ kind: 'navigate', request: await plainRequest(request) });
}
