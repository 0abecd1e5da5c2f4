import { CookieJar } from './cookies.ts';
import { Items } from './items.ts';

const profiles = new WeakMap<object, Profile>();

/** What a browser would keep for one sandbox's sites. It lasts as long as the sandbox. */
export class Profile {
  /** Starts the host name of its previews. No other sandbox gets it, or can guess it. */
  readonly label = ['hermitsh', ...crypto.getRandomValues(new Uint32Array(4))]
    .map((part) => part.toString(36))
    .join('-');
  /** As in a browser, all ports share their cookies. */
  readonly cookies = new CookieJar();
  readonly #storage = new Map<number, Items>();

  static of(sandbox: object): Profile {
    if (!profiles.has(sandbox)) profiles.set(sandbox, new Profile());
    return profiles.get(sandbox) as Profile;
  }

  localStorage(port: number): Items {
    if (!this.#storage.has(port)) this.#storage.set(port, new Items());
    return this.#storage.get(port) as Items;
  }
}
