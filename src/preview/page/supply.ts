/** What a previewed page gets from us in place of the browser's own, with a real address or without. */
import { EventSource, type FetchLike } from 'eventsource';
import { plainRequest, urlOnPort } from '../messages.ts';
import { ask, type Link, toResponse } from './link.ts';
import { lacks, lacksSite } from './notices.ts';
import { relayedStorage } from './storage.ts';
import { relayedWebSocket } from './websocket.ts';

export interface Place {
  /** The page's path on its server. */
  path(): string;
  /** A reference as a whole HTTP URL. One that means the page's server is put as the server knows it. */
  resolve(reference: string): string;
}

export function replace(owner: object, name: string, value: unknown): void {
  Object.defineProperty(owner, name, { value, configurable: true, writable: true });
}

function supplyConnections(link: Link, place: Place): void {
  const locate = (reference: string): string => {
    const url = place.resolve(reference.replace(/^ws/i, 'http'));
    if (!urlOnPort(link.port, url)) lacksSite(reference);
    return url;
  };
  const left = new AbortController();
  addEventListener('pagehide', () => left.abort());
  const fetch: FetchLike = async (url, init) => {
    const request = await plainRequest(new Request(url, { headers: init?.headers }));
    return toResponse(await ask(link, { kind: 'fetch', request }, AbortSignal.any([init?.signal, left.signal])));
  };
  class RelayedEventSource extends EventSource {
    constructor(url: string | URL, init?: EventSourceInit) {
      super(locate(String(url)), { ...init, fetch });
    }
  }
  replace(window, 'EventSource', RelayedEventSource);
  replace(window, 'WebSocket', relayedWebSocket(link, locate));
}

function supplyStorage(link: Link, place: Place): void {
  for (const name of ['localStorage', 'sessionStorage'] as const) replace(window, name, relayedStorage(link, name));
  Object.defineProperty(document, 'cookie', {
    configurable: true,
    get: (): string => link.cookies.get(place.path(), 'script'),
    set: (text: unknown): void => link.setCookie(String(text), place.path()),
  });
  // It would show other cookies than document.cookie does.
  Reflect.deleteProperty(window, 'cookieStore');
}

function explainRefusals(port: number): void {
  addEventListener('securitypolicyviolation', ({ blockedURI, effectiveDirective }) => {
    if (/^(frame|object)-src/.test(effectiveDirective)) lacks(`a nested frame or plug-in, for ${blockedURI}`);
    else if (urlOnPort(port, blockedURI)) lacks(`${blockedURI}, which it loads in a way that is not relayed`);
    else lacksSite(blockedURI);
  });
  replace(window, 'open', (): null => {
    lacks('a new window');
    return null;
  });
  // The one that the page would find on a preview's origin is ours, and some pages unregister all that they find.
  const container = Object.assign(new EventTarget(), {
    controller: null,
    ready: new Promise(() => {}),
    getRegistration: async (): Promise<undefined> => undefined,
    getRegistrations: async (): Promise<never[]> => [],
    register: async (): Promise<never> => {
      lacks('a service worker');
      throw new DOMException('a preview cannot have a service worker', 'SecurityError');
    },
  });
  replace(navigator, 'serviceWorker', container);
}

/** For every window of a preview that can have the keyboard. */
export function passKeysOn(link: Link, target: Window): void {
  const pass = (event: KeyboardEvent): void => {
    const { key, code, shiftKey, ctrlKey, altKey, metaKey } = event;
    if (!link.welcome.keys.includes(key)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    link.tell({ kind: 'key', event: { key, code, shiftKey, ctrlKey, altKey, metaKey } });
  };
  target.addEventListener('keydown', pass, { capture: true });
}

export function supply(link: Link, place: Place): void {
  supplyConnections(link, place);
  supplyStorage(link, place);
  explainRefusals(link.port);
  passKeysOn(link, window);
}
