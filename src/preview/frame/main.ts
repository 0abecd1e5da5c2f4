/** Runs in the previewed frame: asks the host for the page, and shows it with all that it loads relayed. */
import { init as lexerReady } from 'es-module-lexer/minimal';
import type { Link } from '../page/link.ts';
import { lacks, showNotices } from '../page/notices.ts';
import { passKeysOn, supply } from '../page/supply.ts';
import { relayChanges, relayTree } from './elements.ts';
import { fetchPage, linked, onSite, resolve, site } from './host.ts';
import { addImportMap } from './import-map.ts';
import { goTo, goToFragment, relayNavigation } from './navigation.ts';
import { relayRequests } from './requests.ts';
import { mapCycles, relayImports, relayInlineScript } from './scripts.ts';
import { noteWants } from './wants.ts';

/** A policy of the page's would forbid the blobs, and hints would have the browser reach for the real network. */
const UNWANTED = `base, script[type=importmap], meta[http-equiv=content-security-policy i], meta[http-equiv=refresh i],
  link:not([rel~=stylesheet i])`;

const parseHtml = (html: string): Document => new DOMParser().parseFromString(html, 'text/html');

function textPage(text: string): Document {
  const page = parseHtml('<pre style="white-space:pre-wrap;overflow-wrap:anywhere"></pre>');
  page.body.children[0].textContent = text;
  return page;
}

async function toDocument(response: Response): Promise<Document> {
  const type = response.headers.get('content-type') ?? '';
  const media = type.match(/^(image|audio|video)\//)?.[1];
  if (media) {
    const source = URL.createObjectURL(new Blob([await response.blob()], { type }));
    return parseHtml(`<${media === 'image' ? 'img' : media} controls style="max-width:100%" src="${source}">`);
  }
  const text = new TextDecoder(type.match(/charset="?([\w-]+)/i)?.[1]).decode(await response.arrayBuffer());
  return /^(text\/html|application\/xhtml\+xml)/i.test(type) ? parseHtml(text) : textPage(text);
}

function scheduleRefresh(page: Document): void {
  const content = page.querySelector('meta[http-equiv=refresh i]')?.getAttribute('content');
  const [, seconds, target] = content?.match(/^\s*([\d.]+)[\s;,]*(?:url\s*=\s*)?['"]?([^'"]*)/i) ?? [];
  const url = seconds && onSite(target || site.url.href);
  if (url) setTimeout(() => goTo(url), Number(seconds) * 1000);
}

async function loadPage(): Promise<Document> {
  const [response] = await Promise.all([fetchPage(), lexerReady]);
  site.url = new URL(response.url);
  const page = await toDocument(response);
  site.base = onSite(page.querySelector('base[href]')?.getAttribute('href') ?? '', response.url) ?? response.url;
  for (const map of page.querySelectorAll('script[type=importmap]')) addImportMap(map.textContent ?? '');
  scheduleRefresh(page);
  for (const element of page.querySelectorAll(UNWANTED)) element.remove();
  const inlineScripts = [...page.scripts].filter(({ src, type }) => !src && /^$|^module$|javascript$/i.test(type));
  await Promise.all([
    relayTree(page.documentElement),
    ...inlineScripts.map(async (script) => script.replaceChildren(await relayInlineScript(script.text))),
  ]);
  mapCycles(page);
  page.head.prepend(Object.assign(page.createElement('base'), { href: site.base }));
  return page;
}

/** Writing the page lets the browser run its scripts in the usual order, with the usual events. */
function show(page: Document, link: Link): void {
  // This removes all listeners, so ours come after it.
  document.open();
  relayImports();
  relayRequests();
  relayChanges();
  relayNavigation();
  supply(link, { path: (): string => site.url.pathname, resolve });
  noteWants();
  if (site.url.hash) goToFragment(site.url.href);
  document.write(`<!doctype html>${page.documentElement.outerHTML}`);
  document.close();
  if (link.welcome.refusal) lacks(link.welcome.refusal);
  showNotices();
}

void linked.then((link) => passKeysOn(link, window));
void loadPage()
  .catch((error: Error) => textPage(`The page could not be loaded: ${error.message}`))
  .then(async (page) => show(page, await linked));
