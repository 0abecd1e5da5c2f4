import { cacheNameFor, type PackedFile } from './catalogue.ts';

/** Set by the build: all of the site but its page. A name changes when the contents do. */
declare const SITE_FILES: readonly PackedFile[];

/** TypeScript cannot load its worker types beside the DOM's. */
interface WorkerEvent {
  readonly request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}
declare const self: {
  readonly registration: { readonly scope: string };
  readonly clients: { claim(): Promise<void> };
  addEventListener(type: 'install' | 'activate' | 'fetch', listener: (event: WorkerEvent) => void): void;
};

const PARALLEL_DOWNLOADS = 4;
/** A network that is up but silent must not keep the stored page from opening. */
const PAGE_TIMEOUT_MS = 3000;

const page = self.registration.scope;
const cacheName = cacheNameFor(page);
const urls = new Set(SITE_FILES.map(({ name }) => new URL(name, page).href));

async function storeSite(): Promise<void> {
  const cache = await caches.open(cacheName);
  const remaining = urls.values();
  const storeSome = async (): Promise<void> => {
    for (const url of remaining) if (!(await cache.match(url))) await cache.add(url);
  };
  await Promise.all(Array.from({ length: PARALLEL_DOWNLOADS }, storeSome));
  // Last, so that the stored page never names a file that is missing.
  await cache.add(new Request(page, { cache: 'no-cache' }));
}

/** A new release takes over only when no tab runs the old one, so nothing needs the old files then. */
async function takeOver(): Promise<void> {
  await self.clients.claim();
  const cache = await caches.open(cacheName);
  for (const { url } of await cache.keys()) if (url !== page && !urls.has(url)) await cache.delete(url);
}

async function newestPage(): Promise<Response> {
  const fresh = await fetch(page, { cache: 'no-cache', signal: AbortSignal.timeout(PAGE_TIMEOUT_MS) }).catch(() => {});
  return fresh?.ok ? fresh : storedOrFetched(page);
}

const storedOrFetched = async (url: string): Promise<Response> =>
  (await caches.match(url, { cacheName, ignoreVary: true })) ?? fetch(url);

self.addEventListener('install', (event) => event.waitUntil(storeSite()));
self.addEventListener('activate', (event) => event.waitUntil(takeOver()));
self.addEventListener('fetch', (event) => {
  const url = event.request.url.replace(/[?#].*/, '');
  if (url === page || url === `${page}index.html`) event.respondWith(newestPage());
  else if (url.startsWith(`${page}assets/`)) event.respondWith(storedOrFetched(url));
});
