import { parseString } from 'set-cookie-parser';

export interface Cookie {
  readonly name: string;
  readonly value: string;
  readonly path: string;
  /** In milliseconds since 1970. */
  readonly expires: number;
  readonly httpOnly: boolean;
}

type Party = 'server' | 'script';

/** As in browsers. */
const MAX_COOKIES = 180;
const MAX_LENGTH = 4096;

const covers = ({ path }: Cookie, requested: string): boolean =>
  requested === path || requested.startsWith(path.endsWith('/') ? path : `${path}/`);

/** The frame learns only the name of an HttpOnly cookie, so that it can refuse to replace it. */
export const forScripts = (cookie: Cookie): Cookie => (cookie.httpOnly ? { ...cookie, value: '' } : cookie);

/** The cookies of one host, by RFC 6265. All of a sandbox is `localhost`, so Domain, Secure and SameSite hide nothing. */
export class CookieJar {
  readonly #cookies = new Map<string, Cookie>();

  get all(): Cookie[] {
    return [...this.#cookies.values()].filter(({ expires }) => expires > Date.now());
  }

  /** The value of a Cookie header, or of `document.cookie`. */
  get(path: string, by: Party): string {
    return this.all
      .filter((cookie) => covers(cookie, path) && (by === 'server' || !cookie.httpOnly))
      .sort((a, b) => b.path.length - a.path.length)
      .map(({ name, value }) => (name ? `${name}=${value}` : value))
      .join('; ');
  }

  /** Takes the value of a Set-Cookie header, from the page at `requested`. Gives the cookie, unless it is refused. */
  set(text: string, requested: string, by: Party): Cookie | undefined {
    const parsed = /[^\t -~\x80-\uffff]/.test(text) ? null : parseString(text, { decodeValues: false, silent: true });
    if (!parsed || parsed.name.length + parsed.value.length > MAX_LENGTH) return undefined;
    const { maxAge = Number.NaN, expires: date, httpOnly = false } = parsed;
    const [name, value, given = ''] = [parsed.name.trim(), parsed.value.trim(), parsed.path?.trim()];
    const path = given.startsWith('/') ? given : requested.replace(/\/[^/]*$/, '') || '/';
    const expires = [Date.now() + maxAge * 1000, Number(date)].find((time) => !Number.isNaN(time)) ?? Infinity;
    const hidden = httpOnly || this.all.some((one) => one.httpOnly && one.name === name && one.path === path);
    if ((by === 'script' && hidden) || !(name || value) || path.length > MAX_LENGTH) return undefined;
    const cookie = { name, value, path, expires, httpOnly };
    this.add([cookie]);
    return cookie;
  }

  add(cookies: readonly Cookie[]): void {
    for (const cookie of cookies) this.#cookies.set(`${cookie.name};${cookie.path}`, cookie);
    for (const [key, { expires }] of this.#cookies) if (expires <= Date.now()) this.#cookies.delete(key);
    for (const key of [...this.#cookies.keys()].slice(0, -MAX_COOKIES)) this.#cookies.delete(key);
  }
}
