import { cacheNameFor, type PackedFile } from './catalogue.ts';
import { byId, messageOf } from './dom.ts';
import { packedFiles } from './programs.ts';

declare const SINGLE_FILE: boolean;

const POLL_MS = 300;

/** The site's folder. */
const scope = new URL('.', location.href).href;

function show(text: string, className: string = '', title: string = ''): void {
  Object.assign(byId('offline'), { textContent: text, className, title });
}

const sizeOf = (files: readonly PackedFile[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** It looks for itself, since the worker may have begun before this page did. */
async function showProgressUntil(work: Promise<void>): Promise<void> {
  const pause = (): Promise<boolean> => new Promise((resolve) => setTimeout(resolve, POLL_MS, true));
  // It may fail before the first look has ended. The race below reports that.
  work.catch(() => {});
  const cache = await caches.open(cacheNameFor(scope));
  do {
    const urls = new Set((await cache.keys()).map(({ url }) => url));
    const stored = packedFiles.filter(({ name }) => urls.has(scope + name));
    show(`Storing for offline use: ${Math.floor((100 * sizeOf(stored)) / sizeOf(packedFiles))}%`);
  } while (await Promise.race([work, pause()]));
}

/** The page is stored last, and its script is named after all that it can load. */
async function isStored(): Promise<boolean> {
  const page = await caches.match(scope, { ignoreVary: true });
  return (await page?.text())?.includes(import.meta.url.slice(scope.length)) ?? false;
}

const nextEvent = (target: EventTarget, type: string): Promise<unknown> =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

async function install(): Promise<void> {
  const inControl = nextEvent(navigator.serviceWorker, 'controllerchange');
  const registration = await navigator.serviceWorker.register('service-worker.js');
  const isFirst = !registration.active;
  // The worker that is active belongs to an older site.
  if (!isFirst && !registration.installing) await registration.update();
  const { installing } = registration;
  while (installing && ['parsed', 'installing'].includes(installing.state)) await nextEvent(installing, 'statechange');
  if (!(await isStored())) throw new Error('not every file could be stored; reload to try again');
  if (isFirst) await inControl;
}

async function ensureStored(): Promise<void> {
  if (!isSecureContext) throw new Error('browsers keep a site for offline use only over HTTPS or on localhost');
  if (!navigator.serviceWorker.controller || !(await isStored())) await showProgressUntil(install());
}

/** Has the service worker store the whole site, and says how far that has got. */
export async function keepForOffline(): Promise<void> {
  try {
    if (!SINGLE_FILE) await ensureStored();
    show('Works offline', 'good');
  } catch (error) {
    show('Online only', 'bad', messageOf(error));
  }
}
