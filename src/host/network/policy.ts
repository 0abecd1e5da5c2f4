import * as is from '../../base/checks.ts';
import type { Endpoint } from '../../kernel/sockets/routes.ts';
import { AllowList, isHttp } from './allow-list.ts';
import type { MessageHead } from './http-reader.ts';

export interface NetworkRequestInit extends RequestInit {
  method: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  signal: AbortSignal;
}

/** For a `fetch` that fakes a server in a test. */
export interface FetchContext {
  /** The sandbox's, with which the fake takes virtual time. */
  readonly clock: { now(): number; sleep(milliseconds: number): Promise<void> };
  /** Stops the calls that are running and makes them reject with `error`, which no script can catch. */
  failCall(error: Error): void;
}

export interface NetworkOptions {
  /** URL prefixes, such as `https://example.com/api`. */
  allow: readonly string[];
  /** Lets a public name in an `http` URL lead to this machine or a private network. */
  allowPrivate?: boolean;
  /**
   * Makes each allowed request, in place of the global `fetch`. It must pass `init` on, and may add credentials.
   * `send` is the global `fetch`, made to leave the request and the response as they are.
   */
  fetch?: (
    url: string,
    init: NetworkRequestInit,
    send: (url: string, init: RequestInit) => Promise<Response>,
    context: FetchContext,
  ) => Response | Promise<Response>;
}

/** CONNECT would open a tunnel, and TRACE would echo the owner's credentials. */
const FORBIDDEN_METHODS = ['CONNECT', 'TRACE'];
const LOOPBACK = /^(localhost|127(\.\d+){3})$/;
/** Addresses, names with no dot, and the domains that are set aside for private use. */
const MEANT_PRIVATE = /^[^.]*$|^[\d.]+$|\.(localhost|local|internal|home\.arpa|test)\.?$/;
const DOT_SEGMENT = /^[^?#]*([/\\](\.|%2e){1,2}([/?#]|$)|\\)/i;
/** curl keeps 256 bytes of a message, and the reason comes after the URL. */
const MAX_SHOWN = 110;

/** A request that gets the gateway's own answer. */
export class Refusal extends Error {
  constructor(
    readonly status: 400 | 403 | 502,
    message: string,
    /** As in Node, such as ECONNREFUSED. */
    readonly code?: string,
  ) {
    super(message);
  }
}

export function shown({ origin, pathname, search }: URL): string {
  const text = origin + pathname + search;
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}...` : text;
}

/** The `network` option. */
export class Policy {
  readonly fetch: NetworkOptions['fetch'];
  readonly #allowed: AllowList | undefined;
  readonly #allowsPrivate: boolean = false;

  constructor(options: NetworkOptions | undefined) {
    if (!options) return;
    is.checkOptions('network', options, { allow: is.texts, allowPrivate: is.flag, fetch: is.callback });
    is.check('the option allow of network', options.allow, is.texts);
    this.#allowed = new AllowList(options.allow);
    this.#allowsPrivate = options.allowPrivate ?? false;
    this.fetch = options.fetch;
  }

  /** Whoever controls a name could point it at a private server. With `https`, that would lack the certificate. */
  mustBePublic({ protocol, hostname }: URL): boolean {
    return protocol === 'http:' && !this.#allowsPrivate && !MEANT_PRIVATE.test(hostname);
  }

  /** The path and query as they were written, if the URL has lost `.`, `..` or a backslash from them. */
  targetAsIs(url: URL, { target }: MessageHead): string | undefined {
    const written = target.replace(/^[^/]*\/\/[^/\\?#]*|#.*/g, '');
    if (!DOT_SEGMENT.test(written)) return undefined;
    if (this.#allowed?.allowsAllOf(url)) return written;
    throw new Refusal(403, `${shown(url)} is refused: a path with . or .. needs its whole origin in network.allow`);
  }

  get endpoints(): readonly Endpoint[] | undefined {
    return this.#allowed?.endpoints;
  }

  /** The URL to fetch, which is the very one that was checked. */
  admit({ method, target, headers }: MessageHead): URL {
    const url = URL.canParse(target) ? new URL(target) : undefined;
    if (!url || !isHttp(url)) throw new Refusal(400, 'the gateway takes only absolute http and https URLs');
    const refusal = (reason: string): Refusal => new Refusal(403, `${shown(url)} is refused: ${reason}`);
    if (!this.#allowed?.allows(url)) {
      const inside =
        url.protocol === 'http:' && LOOPBACK.test(url.hostname) ? 'nothing in the sandbox listens there, and ' : '';
      const outside = this.#allowed ? 'it is not under' : 'the network is off without';
      throw refusal(`${inside}${outside} the option network.allow (--allow-net)`);
    }
    if (url.username || url.password) throw refusal('credentials belong in a header, not in the URL');
    if (FORBIDDEN_METHODS.includes(method)) throw refusal(`the method ${method} is never allowed`);
    const named = `${url.protocol}//${headers.get('host') ?? url.host}`;
    if (!URL.canParse(named) || new URL(named).href !== `${url.origin}/`)
      throw refusal('the Host header names another host');
    url.hash = '';
    return url;
  }
}
