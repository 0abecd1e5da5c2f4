import type { Runtime, SandboxOptions } from 'hermitsh';
import * as is from '../base/checks.ts';
import type { DurableNamespace } from './durable-object.ts';
import { addForwardingRoutes } from './forwarding.ts';
import { DEFAULT_MAX_TIMEOUT_MS, guardedApp } from './guarded-app.ts';
import { openapi } from './openapi.ts';
import { RuntimeRegistry } from './registry.ts';
import { addRegistryRoutes } from './routes.ts';

export { type DurableNamespace, SandboxObject } from './durable-object.ts';
export { type DurableStorage, durableStore } from './durable-store.ts';
export { openapi };

export interface HandlerOptions {
  /** Every request must have the header `Authorization: Bearer TOKEN`. */
  token: string;
  /** Keeps the sandboxes. By default a new one. */
  runtime?: Runtime;
  /** What every sandbox gets. A client adds only files and variables. */
  sandboxOptions?: SandboxOptions;
  /** A binding of `SandboxObject`, in place of the two above. */
  objects?: DurableNamespace;
  /** By default 16 MiB. */
  maxBodyBytes?: number;
  /** By default 1,000. */
  maxSandboxes?: number;
  /** The longest `timeoutMs` that a client may ask for. By default ten minutes. */
  maxTimeoutMs?: number;
}

export type Handler = (request: Request) => Promise<Response>;

const handlerRules: is.Rules<HandlerOptions> = {
  token: is.name,
  runtime: is.having('a Runtime', 'create'),
  sandboxOptions: is.object,
  objects: is.having('a Durable Object binding', 'getByName'),
  maxBodyBytes: is.count,
  maxSandboxes: is.count,
  maxTimeoutMs: is.duration,
};

/** A fetch handler that serves named sandboxes. */
export function createHandler(options: HandlerOptions): Handler {
  const {
    token,
    runtime,
    sandboxOptions,
    objects,
    maxBodyBytes,
    maxSandboxes = 1000,
    maxTimeoutMs = DEFAULT_MAX_TIMEOUT_MS,
  } = options ?? {};
  const app = guardedApp(token, maxBodyBytes);
  is.checkOptions('createHandler', options, handlerRules);
  if (objects && (runtime || sandboxOptions))
    is.refuse('with objects, set sandboxOptions in a subclass of SandboxObject');
  // There, a request cannot wait for work that another has begun.
  if (!objects && globalThis.navigator?.userAgent === 'Cloudflare-Workers')
    is.refuse(
      'in workerd, requests cannot share a sandbox: give createHandler the option objects, a binding of SandboxObject',
    );
  if (sandboxOptions?.store) is.refuse('sandboxes cannot share a store');

  if (objects) addForwardingRoutes(app, objects, Math.min(maxSandboxes, Number.MAX_SAFE_INTEGER), maxTimeoutMs);
  else addRegistryRoutes(app, new RuntimeRegistry(runtime, sandboxOptions ?? {}, maxSandboxes), maxTimeoutMs);
  return async (request: Request): Promise<Response> => app.fetch(request);
}
