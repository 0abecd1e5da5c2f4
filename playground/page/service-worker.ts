import { cacheNameFor, type PackedFile, UNPACKED_TYPE } from './catalogue.ts';

/** Set by the build: all of the site but its page. A name changes when the contents do. */
declare const SITE_FILES: readonly PackedFile[];
declare const BASH_FILE: PackedFile;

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

const page = self.registration.scope;
const cacheName = cacheNameFor(page);
const urls = new Set(SITE_FILES.map(({ name }) => page + name));

/** Every visit waits for bash, so that is stored unpacked. */
async function store(cache: Cache, url: string): Promise<void> {
  if (url !== page + BASH_FILE.name) return cache.add(url);
  const { ok, status, body } = await fetch(url);
  if (!ok || !body) throw new Error(`${url} answered ${status}`);
  const unpacked = body.pipeThrough(new DecompressionStream('gzip'));
  await cache.put(url, new Response(unpacked, { headers: { 'content-type': UNPACKED_TYPE } }));
}

async function storeSite(): Promise<void> {
  const cache = await caches.open(cacheName);
  const progress = new BroadcastChannel(cacheName);
  const totalBytes = SITE_FILES.reduce((sum, { size }) => sum + size, 0);
  let storedBytes = 0;
  const report = (): void => progress.postMessage(storedBytes / totalBytes);
  // A page that opens meanwhile asks.
  progress.onmessage = report;
  const remaining = SITE_FILES.values();
  const storeSome = async (): Promise<void> => {
    for (const { name, size } of remaining) {
      if (!(await cache.match(page + name))) await store(cache, page + name);
      storedBytes += size;
      report();
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_DOWNLOADS }, storeSome)).finally(() => progress.close());
  // Last, so that the stored page never names a file that is missing.
  await cache.add(new Request(page, { cache: 'no-cache' }));
}

/** A new release takes over only when no tab runs the old one, so nothing needs the old files then. */
async function takeOver(): Promise<void> {
  await self.clients.claim();
  const cache = await caches.open(cacheName);
  for (const { url } of await cache.keys()) if (url !== page && !urls.has(url)) await cache.delete(url);
}

const storedOrFetched = async (url: string): Promise<Response> =>
  (await caches.match(url, { cacheName, ignoreVary: true })) ?? fetch(url);

self.addEventListener('install', (event) => event.waitUntil(storeSite()));
self.addEventListener('activate', (event) => event.waitUntil(takeOver()));
self.addEventListener('fetch', (event) => {
  const url = event.request.url.replace(/[?#].*/, '');
  if (url === page || url === `${page}index.html`) event.respondWith(storedOrFetched(page));
  else if (url.startsWith(`${page}assets/`)) event.respondWith(storedOrFetched(url));
});
