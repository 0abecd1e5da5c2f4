/** Keeps apart the data of sandboxes that share an origin, by starting each name with that of the sandbox's partition. */
import { partitionTime } from './names.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Workers and frames get this function as text, which is `ownSource`, so it may use nothing outside itself. */
export function usePartition(partition: string, ownSource: string): void {
  type Call = (...args: unknown[]) => never;
  const MARK = Symbol.for('hermitsh.partition');
  if (MARK in globalThis) return;
  Object.defineProperty(globalThis, MARK, { value: partition });
  const prefix = `${partition}/`;
  const own = (names: string[]): string[] =>
    names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const wrap = (type: string, method: string, wrapper: (call: Call, ...args: never[]) => unknown): void => {
    const prototype = Reflect.get(globalThis, type)?.prototype;
    const original = prototype?.[method];
    if (!original) return;
    prototype[method] = function (this: unknown, ...args: never[]): unknown {
      return wrapper(original.bind(this), ...args);
    };
  };

  const named = {
    IDBFactory: ['open', 'deleteDatabase'],
    CacheStorage: ['open', 'has', 'delete'],
    LockManager: ['request'],
  };
  for (const [type, methods] of Object.entries(named))
    for (const method of methods) wrap(type, method, (call, name, ...rest) => call(prefix + name, ...rest));
  for (const type of ['IDBDatabase', 'BroadcastChannel', 'Lock']) {
    const prototype = Reflect.get(globalThis, type)?.prototype ?? {};
    const read = Object.getOwnPropertyDescriptor(prototype, 'name')?.get;
    Object.defineProperty(prototype, 'name', {
      get(this: unknown): string {
        return own([read?.call(this)])[0];
      },
    });
  }
  wrap('IDBFactory', 'databases', async (call) =>
    ((await call()) as Required<IDBDatabaseInfo>[]).flatMap((one) => own([one.name]).map((name) => ({ ...one, name }))),
  );
  wrap('CacheStorage', 'keys', async (call) => own(await call()));
  wrap('CacheStorage', 'match', async (call, request, options?: MultiCacheQueryOptions) => {
    for (const name of options?.cacheName === undefined ? await caches.keys() : [options.cacheName]) {
      const response = await call(request, { ...options, cacheName: prefix + name });
      if (response) return response;
    }
  });
  wrap('StorageManager', 'getDirectory', async (call) =>
    ((await call()) as FileSystemDirectoryHandle).getDirectoryHandle(partition, { create: true }),
  );
  globalThis.BroadcastChannel = new Proxy(BroadcastChannel, {
    construct: (type, [name], subclass): object => Reflect.construct(type, [prefix + name], subclass),
  });

  // A worker that is made from a blob comes through no service worker, so it starts from a blob that runs this first.
  const { createObjectURL, revokeObjectURL } = URL;
  const blobs = new Map<string, Blob>();
  const starters = new Map<string, string>();
  const scriptUrl = (text: string): string => createObjectURL(new Blob([text], { type: 'text/javascript' }));
  const starterFor = (url: string, isModule: boolean): string => {
    if (!url.startsWith('blob:')) return url;
    // The page may revoke its own URL at once.
    const script = JSON.stringify(blobs.has(url) ? createObjectURL(blobs.get(url) as Blob) : url);
    const first = `(${ownSource})(...${JSON.stringify([partition, ownSource])});`;
    return scriptUrl(
      isModule ? `import '${scriptUrl(first)}'; import ${script};` : `${first} importScripts(${script});`,
    );
  };
  URL.createObjectURL = (object): string => {
    const url = createObjectURL(object);
    if (object instanceof Blob) blobs.set(url, object);
    return url;
  };
  URL.revokeObjectURL = (url): void => {
    for (const known of [blobs, starters]) known.delete(url);
    revokeObjectURL(url);
  };
  for (const name of ['Worker', 'SharedWorker'].filter((one) => one in globalThis)) {
    const construct = (type: Call, [given, more]: unknown[], subclass: object): object => {
      const url = String(given);
      const options: WorkerOptions = typeof more === 'string' ? { name: more } : { ...(more as object) };
      if (name === 'SharedWorker') options.name = prefix + (options.name ?? '');
      if (!starters.has(url)) starters.set(url, starterFor(url, options.type === 'module'));
      return Reflect.construct(type, [starters.get(url), options], subclass as Call);
    };
    Reflect.set(globalThis, name, new Proxy(Reflect.get(globalThis, name), { construct }));
  }
}

/** The code that does `usePartition` in another global scope. */
export function partitionScript(partition: string): string {
  const source = String(usePartition);
  return `;(${source})(...${JSON.stringify([partition, source])});`;
}

/** A sandbox ends without a word when its tab does. So what is over a day old, and shown nowhere, is taken to be left over. */
async function removeLeftovers(): Promise<void> {
  const inUse = (await navigator.locks.query()).held?.map(({ name }) => name);
  const isLeftOver = (name: string): boolean =>
    partitionTime(name) < Date.now() - DAY_MS && !inUse?.includes(name.split('/')[0]);
  for (const { name = '' } of await indexedDB.databases()) if (isLeftOver(name)) indexedDB.deleteDatabase(name);
  for (const name of await caches.keys()) if (isLeftOver(name)) await caches.delete(name);
  const root = await navigator.storage.getDirectory();
  for await (const name of root.keys()) if (isLeftOver(name)) await root.removeEntry(name, { recursive: true });
}

/** For the bridge: marks the partition as in use for as long as it is open. */
export function keepPartition(partition: string): void {
  void navigator.locks.request(partition, { mode: 'shared' }, async (): Promise<never> => {
    await removeLeftovers().catch(console.warn);
    return new Promise(() => {});
  });
}
