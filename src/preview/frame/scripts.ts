import { type ImportSpecifier, parse } from 'es-module-lexer/minimal';
import { blobUrl, brokenUrl } from './blobs.ts';
import { fetchResource, onSite, site } from './host.ts';
import { resolveSpecifier } from './import-map.ts';
import { noteUseOfLocation } from './wants.ts';

const JAVASCRIPT = 'text/javascript';
/** The lexer's marks for what is not an import() call. */
const STATIC = -1;
const META = -2;
const IMPORT_HOOK = '__hermitshImport';

interface Script {
  readonly url: string;
  readonly source: string;
  readonly type: string;
  readonly imports: readonly ImportSpecifier[];
}

const requested = new Map<string, Promise<Script>>();
const arrived = new Map<string, Script>();
/** A module has no blob yet while those that it imports are being linked. */
const linked = new Map<string, string | undefined>();
/** Modules that had to be named before they had a blob, because they are in a cycle. */
const unmapped = new Set<string>();

function read(url: string, source: string, type: string = JAVASCRIPT): Script {
  if (type === JAVASCRIPT) noteUseOfLocation(source);
  try {
    return { url, source, type, imports: type === JAVASCRIPT ? parse(source)[0] : [] };
  } catch {
    // The browser gives a better account of a syntax error.
    return { url, source, type, imports: [] };
  }
}

async function download(url: string): Promise<Script> {
  const response = await fetchResource(url);
  const dataType = response.headers.get('content-type')?.match(/^(application\/json|text\/css)/)?.[0];
  return read(response.url, await response.text(), dataType);
}

const staticImports = ({ imports, url }: Script): string[] =>
  imports.flatMap(({ d, n }) => (d === STATIC && onSite(resolveSpecifier(n as string, url))) || []);

/** Fetches modules and all that they import. */
async function gather(urls: readonly string[], seen: Set<string> = new Set()): Promise<void> {
  const visit = async (url: string): Promise<void> => {
    if (seen.has(url)) return;
    seen.add(url);
    if (!requested.has(url)) requested.set(url, download(url));
    const script = (await requested.get(url)) as Script;
    arrived.set(url, script);
    await gather(staticImports(script), seen);
  };
  await Promise.all(urls.map(visit));
}

function link(url: string): string {
  if (!linked.has(url)) {
    linked.set(url, undefined);
    const script = arrived.get(url) as Script;
    linked.set(url, blobUrl(rewrite(script), script.type, url));
  }
  const blob = linked.get(url);
  if (!blob) unmapped.add(url);
  return blob ?? url;
}

function rewrite({ url, source, imports }: Script): string {
  const quotedUrl = JSON.stringify(url);
  let result = '';
  let done = 0;
  const replace = (start: number, end: number, text: string): void => {
    result += source.slice(done, start) + text;
    done = end;
  };
  for (const { d, n, s, e, ss } of imports) {
    if (d === META) replace(s, e, `${IMPORT_HOOK}.meta(${quotedUrl})`);
    else if (d !== STATIC) replace(ss, d + 1, `${IMPORT_HOOK}(${quotedUrl}, `);
    else {
      const resolved = resolveSpecifier(n as string, url);
      const target = onSite(resolved);
      replace(s - 1, e + 1, JSON.stringify(target ? link(target) : resolved || n));
    }
  }
  return result + source.slice(done);
}

/** Adds an import map for the cycles that have been met, which the browser needs before it loads their modules. */
export function mapCycles(target: Document): void {
  if (unmapped.size === 0) return;
  const imports = Object.fromEntries([...unmapped].map((url) => [url, linked.get(url)]));
  unmapped.clear();
  const map = Object.assign(target.createElement('script'), { type: 'importmap' });
  map.text = JSON.stringify({ imports });
  target.head.prepend(map);
}

export async function scriptUrl(url: string): Promise<string> {
  try {
    await gather([url]);
    return link(url);
  } catch (error) {
    return brokenUrl(url, error);
  }
}

export async function relayInlineScript(source: string): Promise<string> {
  const script = read(site.base, source);
  try {
    await gather(staticImports(script));
    return rewrite(script);
  } catch (error) {
    console.error(error);
    return source;
  }
}

/** Defines what rewritten scripts call in place of import() and import.meta. */
export function relayImports(): void {
  const importFrom = async (base: string, specifier: unknown, options?: ImportCallOptions): Promise<unknown> => {
    const resolved = resolveSpecifier(String(specifier), base);
    const url = onSite(resolved);
    if (url) await gather([url]);
    const target = url ? link(url) : resolved || String(specifier);
    mapCycles(document);
    return import(target, options);
  };
  const meta = (url: string): object => ({
    url,
    resolve: (specifier: string): string => resolveSpecifier(specifier, url),
  });
  Object.defineProperty(globalThis, IMPORT_HOOK, { value: Object.assign(importFrom, { meta }) });
}
