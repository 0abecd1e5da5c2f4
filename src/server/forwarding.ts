import type { Context, Hono } from 'hono';
import { type DurableNamespace, MAX_TIMEOUT_HEADER } from './durable-object.ts';
import { NAME_PATTERN } from './openapi.ts';
import { unknownName } from './refusals.ts';
import { checkName } from './routes.ts';

/** The object that lists the others. No sandbox can have this name. */
const INDEX = ':index';

/** Sends each sandbox's requests to its own object. */
export function addForwardingRoutes(app: Hono, objects: DurableNamespace, limit: number, maxTimeoutMs: number): void {
  const index = (name?: string, change?: number): Promise<Response> =>
    objects
      .getByName(INDEX)
      .fetch(new Request('https://object/index', { method: 'POST', body: JSON.stringify({ name, change, limit }) }));
  const forward = async ({ req }: Context): Promise<Response> => {
    const name = req.param('name') as string;
    if (!new RegExp(NAME_PATTERN).test(name)) throw unknownName(name);
    // The body is read here, since an object may answer without reading it.
    const body = req.raw.body && (await req.arrayBuffer());
    const { method, headers, signal } = req.raw;
    const request = new Request(req.url, { method, headers, body, signal });
    request.headers.set(MAX_TIMEOUT_HEADER, String(maxTimeoutMs));
    return objects.getByName(name).fetch(request);
  };

  app.get('/sandboxes', async (context) => context.json({ sandboxes: await (await index()).json() }));
  app.put('/sandboxes/:name', async (context) => {
    const name = context.req.param('name');
    checkName(name);
    const counted = await index(name, 1);
    if (!counted.ok) return counted;
    const response = await forward(context);
    if (!response.ok) await index(name, -1);
    return response;
  });
  app.delete('/sandboxes/:name', async (context) => {
    const response = await forward(context);
    if (response.ok || response.status === 404) await index(context.req.param('name'), -1);
    return response;
  });
  app.all('/sandboxes/:name/*', forward);
}
