import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Engine, startEngine } from '../support/engines.ts';
import { serve } from './servers.ts';

describe.each(['chromium', 'firefox', 'workerd'] as const)('%s', (name) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await startEngine(name, new URL('in-engine.ts', import.meta.url));
  });
  afterAll(() => engine?.close());

  test('sandbox.fetch reaches a server', async () => {
    expect(await engine.call('fetchFromServer')).toEqual(['a=1', 'b=2 body']);
  });

  test('curl goes through its fetch', async () => {
    await using server = await serve(async (request, response) => {
      response.setHeader('access-control-allow-origin', '*');
      const size = Buffer.concat(await request.toArray()).length;
      if (request.url === '/open/moved') response.writeHead(302, { location: '/open' }).end();
      else
        response
          .setHeader('content-encoding', 'gzip')
          .end(gzipSync(`${size} ${request.headers.cookie}${' '.repeat(99)}.`));
    });
    const script = `c() { curl -sS "$@" 2>&1 | tr -s ' '; echo; }; open=${server.url}/open
      c $open; head -c 2000000 /dev/zero | c -X POST -T - $open; c ${server.url}/closed; c -L $open/moved`;
    const lines = ((await engine.call('run', `${server.url}/open`, script)) as string).trim().split(/\n+/);
    expect(lines).toEqual([
      '0 undefined .',
      '2000000 undefined .',
      expect.stringContaining('is not under the option network.allow'),
      name === 'workerd' ? '0 undefined .' : expect.stringContaining('the browser hides'),
    ]);
    expect(server.requests.filter(({ method }) => method === 'OPTIONS')).toEqual([]);
  });
});
