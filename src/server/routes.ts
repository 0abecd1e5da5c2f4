import { type Context, Hono } from 'hono';
import * as is from '../base/checks.ts';
import { fileBody, jsonResponse } from './bodies.ts';
import { checkExecBody, type ExecBody, NDJSON, run, streamed } from './exec.ts';
import { BYTES, CREATE_FIELDS, EXEC_FIELDS, NAME_PATTERN } from './openapi.ts';
import { badRequest, failureResponse, Refusal } from './refusals.ts';
import { type Creation, ENTRY_HEADER, type ListingRegistry, type SandboxRegistry } from './registry.ts';

export function newApp(): Hono {
  return new Hono().onError(failureResponse).notFound(({ req }: Context): Response => {
    return failureResponse(new Refusal(404, 'NOT_FOUND', `there is no route ${req.method} ${req.path}`));
  });
}

export function checkName(name: string): void {
  if (!new RegExp(NAME_PATTERN).test(name)) throw badRequest(`a sandbox's name must match ${NAME_PATTERN}`);
}

/** An empty body counts as an empty object. */
async function jsonBody<Body>({ req }: Context, fields: Readonly<Record<string, { type: string }>>): Promise<Body> {
  const body: unknown = await req
    .text()
    .then((text) => JSON.parse(text || '{}'))
    .catch(({ message }: Error) => Promise.reject(badRequest(`the body is not JSON: ${message}`)));
  is.check('the body', body, ['a JSON object', is.object[1]]);
  for (const [name, type] of is.faultsIn(body as Record<string, unknown>, is.rulesOfTypes(fields))) {
    if (type) throw badRequest(`the field ${name} must be of type ${type}`);
    throw badRequest(`the body has no field ${name}; it has ${Object.keys(fields).join(', ')}`);
  }
  return body as Body;
}

const bytesResponse = (bytes: Uint8Array | ReadableStream<Uint8Array>): Response =>
  new Response(bytes as BodyInit, { headers: { 'content-type': BYTES, 'x-content-type-options': 'nosniff' } });

function pathOf({ req }: Context): string {
  const path = req.query('path');
  if (!path) throw badRequest('the query needs path');
  return path;
}

export function addRegistryRoutes(app: Hono, registry: ListingRegistry, maxTimeoutMs: number): void {
  app.get('/sandboxes', (context) => context.json({ sandboxes: registry.list().sort() }));
  addSandboxRoutes(app, registry, () => maxTimeoutMs);
}

/** All that is done with one sandbox. A process and a Durable Object serve the same routes. */
export function addSandboxRoutes(
  app: Hono,
  registry: SandboxRegistry,
  maxTimeoutMs: (context: Context) => number,
): Hono {
  app.put('/sandboxes/:name', async (context) => {
    const { req } = context;
    const name = req.param('name');
    checkName(name);
    const creation: Creation = req.header('content-type')?.startsWith(BYTES)
      ? { snapshot: await req.arrayBuffer() }
      : await jsonBody(context, CREATE_FIELDS);
    await registry.create(name, creation, req.header(ENTRY_HEADER));
    return context.json({ name }, 201);
  });

  app.get('/sandboxes/:name', (context) => {
    const name = context.req.param('name');
    return registry.use(name, async () => context.json({ name }));
  });

  app.delete('/sandboxes/:name', async (context) => {
    const entry = await registry.remove(context.req.param('name'));
    return context.body(null, 204, entry ? { [ENTRY_HEADER]: entry } : {});
  });

  app.post('/sandboxes/:name/exec', (context) => {
    const { req } = context;
    const name = req.param('name');
    return registry.use(name, async (sandbox) => {
      const request = checkExecBody(await jsonBody<ExecBody>(context, EXEC_FIELDS), maxTimeoutMs(context));
      const { signal } = req.raw;
      return req.header('accept')?.includes(NDJSON)
        ? streamed((hooks) => registry.use(name, (held) => run(registry, held, request, hooks)), signal)
        : jsonResponse(await run(registry, sandbox, request, { signal }));
    });
  });

  app.get('/sandboxes/:name/snapshot', ({ req }) =>
    registry.use(req.param('name'), async (sandbox) => bytesResponse(await sandbox.snapshot())),
  );

  app.get('/sandboxes/:name/file', async (context) => {
    const [name, path] = [context.req.param('name'), pathOf(context)];
    const stats = await registry.use(name, ({ fs }) => fs.stat(path));
    // A pipe would keep the request waiting for ever.
    if (!stats.isFile()) throw badRequest(`${path} is not a regular file`);
    return bytesResponse(await fileBody((work) => registry.use(name, work), path, stats));
  });

  app.put('/sandboxes/:name/file', (context) =>
    registry.use(context.req.param('name'), async ({ fs }) => {
      const path = pathOf(context);
      const bytes = await context.req.arrayBuffer();
      const old = await fs.stat(path).catch(() => undefined);
      if (old && !old.isFile()) throw badRequest(`${path} is not a regular file`);
      if (!old) await fs.mkdir(path.slice(0, path.lastIndexOf('/') + 1) || '.', { recursive: true });
      await fs.writeFile(path, bytes);
      return context.body(null, 204);
    }),
  );

  return app;
}
