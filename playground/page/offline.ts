import { cacheNameFor } from './catalogue.ts';
import { byId, make, messageOf } from './dom.ts';

declare const SINGLE_FILE: boolean;

/** The site's folder. */
const scope = new URL('.', location.href).href;

function show(content: string | Node, className: string = '', title: string = ''): void {
  Object.assign(byId('offline'), { className, title }).replaceChildren(content);
}

const showStored = (): void => show('Works offline', 'good');

/** The page is stored last, and its script is named after all that it can load. */
async function storedSite(): Promise<'this' | 'another' | undefined> {
  const page = await caches.match(scope, { ignoreVary: true });
  return page && ((await page.text()).includes(import.meta.url.slice(scope.length)) ? 'this' : 'another');
}

const nextEvent = (target: EventTarget, type: string): Promise<unknown> =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

/** Stores the site that the server has now, unless that has been done. */
async function install(label: string): Promise<void> {
  const inControl = nextEvent(navigator.serviceWorker, 'controllerchange');
  // The browser may have begun an update by itself. `register` and `update` would then wait until that has ended.
  const known = await navigator.serviceWorker.getRegistration();
  const registration = known?.scope === scope ? known : await navigator.serviceWorker.register('service-worker.js');
  const isFirst = !registration.active;
  if (!isFirst && !registration.installing)
    await Promise.race([registration.update(), nextEvent(registration, 'updatefound')]);
  const { installing } = registration;
  if (!installing) return;
  const progress = new BroadcastChannel(cacheNameFor(scope));
  // The worker sends a fraction, and answers a page's null with one.
  progress.onmessage = ({ data }: MessageEvent<number | null>): void =>
    show(`${label}: ${Math.floor(100 * (data ?? 0))}%`);
  progress.postMessage(null);
  show(`${label}…`);
  while (['parsed', 'installing'].includes(installing.state)) await nextEvent(installing, 'statechange');
  progress.close();
  if (installing.state === 'redundant') throw new Error('not every file could be stored; reload to try again');
  if (isFirst) await inControl;
}

async function keepStored(): Promise<void> {
  if (!isSecureContext) throw new Error('browsers keep a site for offline use only over HTTPS or on localhost');
  const wasStored = (await storedSite()) === 'this';
  if (wasStored) showStored();
  await install(wasStored ? 'Storing a newer version' : 'Storing for offline use').catch((error) => {
    if (!wasStored) throw error;
  });
  const stored = await storedSite();
  if (!stored) throw new Error('the browser has removed the stored site');
  if (stored === 'this') showStored();
  else show(make('button', { onclick: (): void => location.reload() }, 'Reload to update'));
}

/** Has the service worker store the whole site, or a newer one, and says how far that has got. */
export async function keepForOffline(): Promise<void> {
  if (SINGLE_FILE) showStored();
  else await keepStored().catch((error) => show('Online only', 'bad', messageOf(error)));
}
