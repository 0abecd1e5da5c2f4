import { invalid } from '../../base/errors.ts';
import type { Endpoint } from '../../kernel/sockets/routes.ts';

/** No honest path is encoded more often than this. */
const MAX_DECODINGS = 4;
const ESCAPE = /%([\da-f]{2})/gi;
const UNRESERVED = /[\w.~-]/;
/** Two dots, as lenient servers read them: between slashes of either kind, with a parameter or padding after. */
const PARENT_SEGMENT = /[/\\]\.\.[.\s]*([/\\;?#\0]|$)/;

const characterOf = (hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));

/** RFC 3986, 6.2.2: one spelling for paths that mean the same. */
const normalised = (path: string): string =>
  path.replace(ESCAPE, (whole, hex) => (UNRESERVED.test(characterOf(hex)) ? characterOf(hex) : whole.toUpperCase()));

/** Whether a server that decodes before it resolves, once or more, could find `..` where URL found none. */
function mayClimb(path: string): boolean {
  let text = path;
  for (let round = 0; round <= MAX_DECODINGS && !PARENT_SEGMENT.test(text); round++) {
    const decoded = text.replace(ESCAPE, (_, hex) => characterOf(hex));
    if (decoded === text) return false;
    text = decoded;
  }
  return true;
}

export const isHttp = ({ protocol }: URL): boolean => protocol === 'http:' || protocol === 'https:';

function parsePrefix(entry: string): URL {
  const url = URL.canParse(entry) ? new URL(entry) : undefined;
  if (!url || !isHttp(url))
    throw invalid(`network.allow takes URLs such as https://example.com/api, but got '${entry}'`);
  const { origin, pathname, href } = url;
  if (href !== origin + pathname || href.includes('*'))
    throw invalid(
      `an entry of network.allow is an origin and a path, with no user, query, fragment or *: see ${origin}${pathname}`,
    );
  return url;
}

/** URL prefixes. An origin must match exactly, and a path up to the end of a segment. */
export class AllowList {
  readonly endpoints: readonly Endpoint[];
  readonly #prefixes: readonly { readonly origin: string; readonly path: string }[];

  constructor(entries: readonly string[]) {
    const urls = entries.map(parsePrefix);
    this.endpoints = urls.map(({ hostname, port, protocol }) => ({
      hostname,
      port: Number(port || (protocol === 'http:' ? 80 : 443)),
    }));
    this.#prefixes = urls.map(({ origin, pathname }) => ({ origin, path: normalised(pathname) }));
  }

  allowsAllOf({ origin }: URL): boolean {
    return this.#prefixes.some((prefix) => prefix.origin === origin && prefix.path === '/');
  }

  allows(url: URL): boolean {
    const wanted = normalised(url.pathname);
    return this.#prefixes.some(({ origin, path }) => {
      if (origin !== url.origin) return false;
      const below = wanted === path || wanted.startsWith(path.endsWith('/') ? path : `${path}/`);
      return path === '/' || (below && !mayClimb(wanted));
    });
  }
}
