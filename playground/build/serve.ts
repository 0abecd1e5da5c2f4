import { once } from 'node:events';
import { type ServerType, serve } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';

/** Serves a folder under any host name, since each sandbox's previews have their own. */
export async function serveOnLoopback(root: string, port: number): Promise<ServerType> {
  const server = serve({ fetch: new Hono().use(serveStatic({ root })).fetch, hostname: '127.0.0.1', port });
  await once(server, 'listening');
  return server;
}
