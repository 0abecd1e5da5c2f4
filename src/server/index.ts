import type { Runtime, SandboxOptions } from 'hermitsh';
import { bodyLimit } from 'hono/body-limit';
import { timingSafeEqual } from 'hono/utils/buffer';
import * as is from '../base/checks.ts';
import type { DurableNamespace } from './durable-object.ts';
import { addForwardingRoutes } from './forwarding.ts';
import { RuntimeHost } from './host.ts';
import { openapi } from './openapi.ts';
import { Refusal } from './refusals.ts';
import { addSandboxRoutes, newApp } from './routes.ts';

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
    maxBodyBytes = 16 * 1024 * 1024,
    maxSandboxes = 1000,
    maxTimeoutMs = 600_000,
  } = options ?? {};
  if (typeof token !== 'string' || !/^[!-~]+$/.test(token))
    is.refuse('the server needs a token, of printable ASCII with no spaces');
  is.checkOptions('createHandler', options, handlerRules);
  if (objects && (runtime || sandboxOptions))
    is.refuse('with objects, set sandboxOptions in a subclass of SandboxObject');
  // There, a request cannot wait for work that another has begun.
  if (!objects && globalThis.navigator?.userAgent === 'Cloudflare-Workers')
    is.refuse(
      'in workerd, requests cannot share a sandbox: give createHandler the option objects, a binding of SandboxObject',
    );
  if (sandboxOptions?.store) is.refuse('sandboxes cannot share a store');

  const app = newApp();
  app.get('/openapi.json', (context) => context.json(openapi));
  app.use(async ({ req }, next) => {
    const given = /^Bearer +(.*)/i.exec(req.header('authorization') ?? '')?.[1] ?? '';
    if (!(await timingSafeEqual(token, given, String)))
      throw new Refusal(401, 'UNAUTHORIZED', 'the token is missing or wrong');
    await next();
  });
  const tooLarge = (): never => {
    throw new Refusal(413, 'LIMIT', `a request's body may have at most ${maxBodyBytes} bytes`);
  };
  const limitBody = bodyLimit({ maxSize: maxBodyBytes, onError: tooLarge });
  app.use((context, next) => {
    // The middleware looks at the body's stream first, which Node's adapter would then have to make.
    const { req } = context;
    const fits = Number(req.header('content-length')) <= maxBodyBytes && !req.header('transfer-encoding');
    return fits ? next() : limitBody(context, next);
  });

  if (objects) addForwardingRoutes(app, objects, Math.min(maxSandboxes, Number.MAX_SAFE_INTEGER), maxTimeoutMs);
  else {
    const host = new RuntimeHost(runtime, sandboxOptions ?? {}, maxSandboxes);
    app.get('/sandboxes', (context) => context.json({ sandboxes: host.runtime.list().sort() }));
    addSandboxRoutes(app, host, () => maxTimeoutMs);
  }
  return async (request: Request): Promise<Response> => app.fetch(request);
}
