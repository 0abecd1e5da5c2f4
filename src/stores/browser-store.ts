import { SandboxError, type Store } from 'hermitsh';
import { type IDBPDatabase, openDB } from 'idb';

/** Each record is kept under [name, position]. */
const RECORDS = 'records';
const DATABASE = 'hermitsh';

export interface BrowserStoreOptions {
  /** The IndexedDB database, which many stores may share. */
  database?: string;
  /** How long to wait for another tab to let go. After a reload, the page before may hold on for a moment. */
  waitMs?: number;
}

export interface BrowserStore extends Required<Store> {
  /** Removes all its records. It must be open, or free. */
  erase(): Promise<void>;
}

const recordsOf = (name: IDBValidKey): IDBKeyRange => IDBKeyRange.bound([name], [name, []]);

function connect(database: string): Promise<IDBPDatabase> {
  if (!globalThis.indexedDB || !globalThis.navigator?.locks)
    throw new SandboxError('INVALID_ARGUMENT', 'browserStore needs a browser, and a page on HTTPS or localhost');
  return openDB(database, 1, { upgrade: (db) => void db.createObjectStore(RECORDS) });
}

/** Resolves to the function that lets go, or to nothing if another has it. The browser lets go when the page does. */
function lock(key: string, waitMs: number): Promise<(() => Promise<void>) | undefined> {
  const options: LockOptions = waitMs > 0 ? { signal: AbortSignal.timeout(waitMs) } : { ifAvailable: true };
  return new Promise((resolve, reject) => {
    const hold = (): Promise<void> =>
      new Promise((release) =>
        resolve(() => {
          release();
          return released;
        }),
      );
    const released: Promise<void> = navigator.locks
      .request(key, options, (held) => (held ? hold() : resolve(undefined)))
      .then(undefined, (error) => (options.signal?.aborted ? resolve(undefined) : reject(error)));
  });
}

/** Keeps a sandbox's files in IndexedDB. Only one sandbox, in any tab, has it at a time. */
export function browserStore(name: string | number, options: BrowserStoreOptions = {}): BrowserStore {
  const { database = DATABASE, waitMs = 1000, ...unknown } = options;
  if (!(typeof name === 'string' ? name : Number.isFinite(name)))
    throw new SandboxError('INVALID_ARGUMENT', 'browserStore needs a name');
  for (const key in unknown)
    throw new SandboxError('INVALID_ARGUMENT', `browserStore has no option ${key}; it has database, waitMs`);
  let held: { readonly db: IDBPDatabase; readonly release: () => Promise<void> } | undefined;
  let nextPosition = 0;
  const opened = (): IDBPDatabase => {
    if (!held) throw new SandboxError('INVALID_ARGUMENT', `the store ${name} is not open`);
    return held.db;
  };
  const store: BrowserStore = {
    async open(): Promise<void> {
      const connecting = connect(database);
      const key = `${database} ${JSON.stringify(name)}`;
      // At first with no deadline, which a busy page could miss even though nobody has the lock.
      const locking = lock(key, 0).then((letGo) => letGo ?? (held ? undefined : lock(key, waitMs)));
      const [db, release] = await Promise.all([connecting, locking]).catch(async (error) => {
        await Promise.allSettled([connecting.then((open) => open.close()), locking.then((letGo) => letGo?.())]);
        throw error;
      });
      if (release) held = { db, release };
      else db.close();
      if (!release) throw new SandboxError('CONFLICT', `the store ${name} is open in another sandbox or tab`);
    },
    async load(): Promise<Uint8Array[]> {
      const records = await opened().getAll(RECORDS, recordsOf(name));
      nextPosition = records.length;
      return records;
    },
    async append(record: Uint8Array): Promise<void> {
      await opened().add(RECORDS, record, [name, nextPosition]);
      nextPosition++;
    },
    async replace(record: Uint8Array): Promise<void> {
      const { store: records, done } = opened().transaction(RECORDS, 'readwrite');
      await Promise.all([records.delete(recordsOf(name)), records.add(record, [name, 0]), done]);
      nextPosition = 1;
    },
    async erase(): Promise<void> {
      const wasOpen = held !== undefined;
      if (!wasOpen) await store.open();
      await opened()
        .delete(RECORDS, recordsOf(name))
        .finally(() => wasOpen || store.close());
    },
    async close(): Promise<void> {
      const { db, release } = held ?? {};
      held = undefined;
      db?.close();
      await release?.();
    },
  };
  return store;
}

/** The stores that have records, in order. */
export async function browserStoreNames({
  database = DATABASE,
}: Pick<BrowserStoreOptions, 'database'> = {}): Promise<(string | number)[]> {
  const db = await connect(database);
  const names: (string | number)[] = [];
  let cursor = await db.transaction(RECORDS).store.openKeyCursor();
  for (; cursor; cursor = await cursor.continue([names.at(-1) as string, []])) names.push((cursor.key as string[])[0]);
  db.close();
  return names;
}
