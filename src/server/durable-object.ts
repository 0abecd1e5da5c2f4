import type { SandboxOptions } from 'hermitsh';
import type { Hono } from 'hono';
import { DurableHost } from './durable-host.ts';
import type { DurableStorage } from './durable-store.ts';
import { tooManySandboxes } from './refusals.ts';
import { addSandboxRoutes, newApp } from './routes.ts';

/** What is used of a Durable Object binding. */
export interface DurableNamespace {
  getByName(name: string): { fetch(request: Request): Promise<Response> };
}

/** The handler tells an object its limit with each request. */
export const MAX_TIMEOUT_HEADER = 'hermitsh-max-timeout';

/**
 * A name is counted up before its sandbox is made, and down after that has failed or the sandbox is removed. So requests
 * may overtake one another, and one that is cut short can leave a name too many, but never one too few.
 */
function addIndexRoutes(app: Hono, { sql }: DurableStorage): void {
  app.post('/index', async (context) => {
    const { name, change, limit } = await context.req.json<{ name?: string; change: number; limit: number }>();
    sql.exec('CREATE TABLE IF NOT EXISTS hermitsh_names (name TEXT PRIMARY KEY, count INTEGER)');
    if (name === undefined)
      return context.json([...sql.exec('SELECT name FROM hermitsh_names ORDER BY name')].map((row) => row.name));
    if (change > 0) {
      const [{ others }] = [...sql.exec('SELECT count(*) AS others FROM hermitsh_names WHERE name != ?', name)];
      if ((others as number) >= limit) throw tooManySandboxes(limit);
    }
    sql.exec('INSERT INTO hermitsh_names VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2', name, change);
    sql.exec('DELETE FROM hermitsh_names WHERE name = ? AND count <= 0', name);
    return context.body(null, 204);
  });
}

/** A Durable Object class, with SQLite storage, that holds one named sandbox. It trusts its callers: `createHandler` checks the token. */
export class SandboxObject<Env = unknown> {
  /** A subclass sets this to give its sandboxes programs, limits and the like. */
  sandboxOptions: SandboxOptions = {};
  readonly #app = newApp();

  constructor(
    readonly ctx: { readonly storage: DurableStorage },
    readonly env: Env,
  ) {
    const host = new DurableHost(ctx.storage, () => this.sandboxOptions);
    addSandboxRoutes(this.#app, host, ({ req }) => Number(req.header(MAX_TIMEOUT_HEADER) ?? Infinity));
    addIndexRoutes(this.#app, ctx.storage);
  }

  async fetch(request: Request): Promise<Response> {
    return this.#app.fetch(request);
  }
}
