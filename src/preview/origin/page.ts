/** The first script of each page that has a real address. */
import { pathOf, urlOnPort } from '../messages.ts';
import { lacks, lacksSite } from '../page/notices.ts';
import { supply } from '../page/supply.ts';
import { toServer } from './addresses.ts';
import type { Bridge } from './bridge.ts';
import { supplyFrames } from './frames.ts';
import { BRIDGE_GLOBAL } from './names.ts';

interface NavigateEvent extends Event {
  readonly destination: { readonly url: string };
  readonly formData: FormData | null;
  readonly downloadRequest: string | null;
}

const bridgeAround = (frame: Window): Bridge => Reflect.get(frame, BRIDGE_GLOBAL) ?? bridgeAround(frame.parent);

function reportMoves(bridge: Bridge): void {
  const report = (): void => bridge.moved(window);
  const state = bridge.takeState(document.referrer);
  if (state != null) history.replaceState(state, '');
  for (const name of ['pushState', 'replaceState'] as const) {
    const original = History.prototype[name];
    History.prototype[name] = function (this: History, ...args: Parameters<typeof original>): void {
      const before = location.href;
      original.apply(this, args);
      if (location.href !== before) report();
    };
  }
  addEventListener('popstate', report);
  report();
}

/** The bridge would refuse to leave the origin, but only once the page had gone. */
function stayOnOrigin(port: number): void {
  (Reflect.get(window, 'navigation') as EventTarget | undefined)?.addEventListener('navigate', (event) => {
    const { destination, formData, downloadRequest } = event as NavigateEvent;
    const url = new URL(destination.url);
    if (downloadRequest !== null) lacks('a download');
    if (url.origin === location.origin || !event.cancelable || !/^https?:/.test(url.protocol)) return;
    event.preventDefault();
    if (urlOnPort(port, toServer(url.href, port)) && !formData) location.assign(location.origin + pathOf(url));
    else lacksSite(url.href);
  });
}

/** A link that asks for another window opens in this one. */
function stayInFrame(): void {
  const retarget = ({ target }: Event): void => {
    const element = target instanceof Element && target.closest('a[target], area[target], form[target]');
    if (element && /^_(blank|top)$/i.test(element.getAttribute('target') as string)) element.removeAttribute('target');
  };
  for (const type of ['click', 'submit']) addEventListener(type, retarget, { capture: true });
}

const bridge = bridgeAround(parent);
const { link } = bridge;
document.currentScript?.remove();
supply(link, {
  path: (): string => location.pathname,
  resolve: (reference: string): string => toServer(new URL(reference, document.baseURI).href, link.port),
});
supplyFrames(window);
stayOnOrigin(link.port);
stayInFrame();
reportMoves(bridge);
