import type { Context, Hono } from 'hono';
import { type DurableNamespace, MAX_TIMEOUT_HEADER } from './durable-object.ts';
import type { IndexRequest } from './name-index.ts';
import { NAME_PATTERN } from './openapi.ts';
import { unknownName } from './refusals.ts';
import { ENTRY_HEADER } from './registry.ts';
import { checkName } from './routes.ts';

/** The object that lists the others. No sandbox can have this name. */
const INDEX = ':index';

/** Sends each sandbox's requests to its own object. */
export function addForwardingRoutes(app: Hono, objects: DurableNamespace, limit: number, maxTimeoutMs: number): void {
  const index = (action: 'list' | 'add' | 'drop', request: IndexRequest = {}): Promise<Response> =>
    objects
      .getByName(INDEX)
      .fetch(new Request(`https://object/index/${action}`, { method: 'POST', body: JSON.stringify(request) }));
  const forward = async ({ req }: Context, entry = ''): Promise<Response> => {
    const name = req.param('name') as string;
    if (!new RegExp(NAME_PATTERN).test(name)) throw unknownName(name);
    // The body is read here, since an object may answer without reading it.
    const body = req.raw.body && (await req.arrayBuffer());
    const { method, headers, signal } = req.raw;
    const request = new Request(req.url, { method, headers, body, signal });
    request.headers.set(MAX_TIMEOUT_HEADER, String(maxTimeoutMs));
    request.headers.set(ENTRY_HEADER, entry);
    return objects.getByName(name).fetch(request);
  };

  app.get('/sandboxes', async (context) => context.json({ sandboxes: await (await index('list')).json() }));
  app.put('/sandboxes/:name', async (context) => {
    const name = context.req.param('name');
    checkName(name);
    const entry = crypto.randomUUID();
    // A slow client must not make the entry look abandoned.
    await context.req.arrayBuffer();
    const added = await index('add', { name, entry, limit });
    if (!added.ok) return added;
    const response = await forward(context, entry);
    if (!response.ok) await index('drop', { name, entry });
    return response;
  });
  app.delete('/sandboxes/:name', async (context) => {
    const response = await forward(context);
    const entry = response.headers.get(ENTRY_HEADER) ?? '';
    if (response.ok || response.status === 404)
      await index('drop', { name: context.req.param('name'), entry, gone: true });
    return response.ok ? context.body(null, 204) : response;
  });
  app.all('/sandboxes/:name/*', (context) => forward(context));
}
