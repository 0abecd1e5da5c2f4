/** One Chromium and one workerd for the legs of all test files, since each takes seconds to start and to compile the programs. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { TestProject } from 'vitest/node';
import type { Engine, EngineName } from './engines.ts';

const LEGS = new URL('../live/legs.ts', import.meta.url);

/** A test posts a call to /ENGINE. That engine fetches it and posts the result, since DevTools takes no large message. */
export default async (project: TestProject) => {
  const engines = new Map<string, Promise<Engine>>();
  const calls = new Map<string, [IncomingMessage, ServerResponse]>();
  const start = async (name: string) => (await import('./engines.ts')).startEngine(name as EngineName, LEGS);
  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, async (request, response) => {
    const name = request.url.slice(1);
    const [call, caller] = calls.get(name) ?? [];
    response.setHeader('access-control-allow-origin', '*');
    if (call && request.method === 'GET') return call.pipe(response);
    if (call) return request.on('end', () => response.end()).pipe(caller);
    const id = randomUUID();
    calls.set(id, [request, response]);
    if (!engines.has(name)) engines.set(name, start(name));
    try {
      await (await engines.get(name)).call('answer', url + id);
    } catch (error) {
      response.statusCode = 500;
      response.end(error.message);
    }
    calls.delete(id);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  project.provide('sharedEngines', url);
  return async () => {
    server.close().closeAllConnections();
    await Promise.allSettled([...engines.values()].map(async (engine) => (await engine).close()));
  };
};
