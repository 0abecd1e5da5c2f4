import type { SandboxOptions } from 'hermitsh';
import { DurableRegistry, type ObjectStorage } from './durable-registry.ts';
import { addIndexRoutes } from './name-index.ts';
import { addSandboxRoutes, newApp } from './routes.ts';

/** What is used of a Durable Object binding. */
export interface DurableNamespace {
  getByName(name: string): { fetch(request: Request): Promise<Response> };
}

/** The handler tells an object its limit with each request. */
export const MAX_TIMEOUT_HEADER = 'hermitsh-max-timeout';

/** A Durable Object class, with SQLite storage, that holds one named sandbox. It trusts its callers: `createHandler` checks the token. */
export class SandboxObject<Env = unknown> {
  /** A subclass sets this to give its sandboxes programs, limits and the like. */
  sandboxOptions: SandboxOptions = {};
  readonly #app = newApp();
  readonly #registry: DurableRegistry;

  constructor(
    readonly ctx: { readonly storage: ObjectStorage },
    readonly env: Env,
  ) {
    this.#registry = new DurableRegistry(ctx.storage, () => this.sandboxOptions);
    addSandboxRoutes(this.#app, this.#registry, ({ req }) => Number(req.header(MAX_TIMEOUT_HEADER) ?? Infinity));
    addIndexRoutes(this.#app, ctx.storage);
  }

  async fetch(request: Request): Promise<Response> {
    return this.#app.fetch(request);
  }

  /** Wakes a job that has slept, or frees a sandbox that nobody uses. A subclass's own `alarm` must call it. */
  alarm(): Promise<void> {
    return this.#registry.alarm();
  }
}
