import type { Store } from 'hermitsh';

type Row = Record<string, string | number | ArrayBuffer>;

/** What is used of a SQLite-backed Durable Object's storage. */
export interface DurableStorage {
  readonly sql: { exec(query: string, ...values: unknown[]): Iterable<Row> };
  transactionSync<T>(work: () => T): T;
  sync(): Promise<void>;
  get(key: string): Promise<unknown>;
  put(key: string, value: unknown): Promise<void>;
  deleteAll(): Promise<void>;
}

/** Cloudflare allows 2 MB in a row. */
const PART_BYTES = 1024 * 1024;

/** Keeps a sandbox's files in the table hermitsh_records. A record takes as many rows as it needs. */
export function durableStore(storage: DurableStorage): Store {
  const { sql } = storage;
  const write = (record: Uint8Array, alone: boolean): Promise<void> => {
    storage.transactionSync(() => {
      if (alone) sql.exec('DELETE FROM hermitsh_records');
      for (let at = 0; at < record.length; at += PART_BYTES)
        sql.exec(
          'INSERT INTO hermitsh_records (total, part) VALUES (?, ?)',
          record.length,
          record.slice(at, at + PART_BYTES).buffer,
        );
    });
    return storage.sync();
  };
  return {
    // Cloudflare runs one instance of an object at a time, so there is no second writer to look for.
    open(): void {},
    async *load(): AsyncIterable<Uint8Array> {
      sql.exec('CREATE TABLE IF NOT EXISTS hermitsh_records (id INTEGER PRIMARY KEY, total INTEGER, part BLOB)');
      let record: Uint8Array | undefined;
      let filled = 0;
      // A cursor must not be held across an await.
      for (const { id, total } of [...sql.exec('SELECT id, total FROM hermitsh_records ORDER BY id')]) {
        const [{ part }] = [...sql.exec('SELECT part FROM hermitsh_records WHERE id = ?', id)];
        record ??= new Uint8Array(total as number);
        record.set(new Uint8Array(part as ArrayBuffer), filled);
        filled += (part as ArrayBuffer).byteLength;
        if (filled < record.length) continue;
        yield record;
        record = undefined;
        filled = 0;
      }
    },
    append: (record) => write(record, false),
    replace: (record) => write(record, true),
  };
}
