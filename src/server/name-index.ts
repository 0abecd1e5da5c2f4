import type { Hono } from 'hono';
import type { DurableStorage } from './durable-store.ts';
import { tooManySandboxes } from './refusals.ts';

export interface IndexRequest {
  name?: string;
  entry?: string;
  limit?: number;
  /** The name's object has just said that it has no sandbox. */
  gone?: boolean;
}

/** No creation is still under way after this long. */
const ABANDONED_MS = 60_000;

/**
 * The list of names, in an object of its own. Each attempt to create adds an entry first. That entry is dropped when the
 * attempt has failed or its sandbox is removed. So requests may overtake one another, and one that is cut short can leave
 * a name too many, but never one too few.
 */
export function addIndexRoutes(app: Hono, storage: DurableStorage): void {
  const { sql } = storage;
  const hasTable = (name: string): boolean =>
    [...sql.exec('SELECT 1 FROM sqlite_master WHERE name = ?', name)].length > 0;
  app.use('/index/*', (_, next) => {
    if (!hasTable('hermitsh_entries'))
      storage.transactionSync(() => {
        sql.exec('CREATE TABLE hermitsh_entries (name TEXT, entry TEXT, added INTEGER, PRIMARY KEY (name, entry))');
        // Version 0.1 stored only names.
        if (hasTable('hermitsh_names'))
          sql.exec("INSERT INTO hermitsh_entries SELECT name, '', 0 FROM hermitsh_names; DROP TABLE hermitsh_names");
      });
    return next();
  });

  app.post('/index/list', (context) =>
    context.json([...sql.exec('SELECT DISTINCT name FROM hermitsh_entries ORDER BY name')].map((row) => row.name)),
  );

  app.post('/index/add', async (context) => {
    const { name, entry, limit } = await context.req.json<Required<IndexRequest>>();
    const [{ others }] = [
      ...sql.exec('SELECT count(DISTINCT name) AS others FROM hermitsh_entries WHERE name != ?', name),
    ];
    if ((others as number) >= limit) throw tooManySandboxes(limit);
    sql.exec('INSERT INTO hermitsh_entries VALUES (?, ?, ?)', name, entry, Date.now());
    return context.body(null, 204);
  });

  app.post('/index/drop', async (context) => {
    const { name, entry, gone } = await context.req.json<IndexRequest>();
    const before = gone ? Date.now() - ABANDONED_MS : 0;
    sql.exec('DELETE FROM hermitsh_entries WHERE name = ? AND (entry = ? OR added < ?)', name, entry, before);
    return context.body(null, 204);
  });
}
