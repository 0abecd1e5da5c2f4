import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Engine, startEngine } from '../support/engines.ts';
import { answerHello } from './in-engine.ts';
import { EVERYWHERE, natively, ON_SERVERS, startOrigin, withHelpers } from './origin.ts';
import { clientHello, serve } from './servers.ts';

describe.each(['chromium', 'firefox', 'workerd'] as const)('%s', (name) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await startEngine(name, new URL('in-engine.ts', import.meta.url));
  });
  afterAll(() => engine?.close());

  test('sandbox.fetch reaches a server', async () => {
    expect(await engine.call('fetchFromServer')).toEqual(['a=1', 'b=2 body']);
  });

  test.each(Object.entries({ ...EVERYWHERE, ...(name === 'workerd' && ON_SERVERS) }))(
    'as native curl: %s',
    async (_, body) => {
      await using origin = await startOrigin();
      const script = withHelpers(origin.url, body);
      expect(await engine.call('run', origin.url, script)).toBe(await natively(script));
    },
  );

  test.each([
    ['c /path/../a --path-as-is', 'cannot send a path with . or ..'],
    ['c /size -X GET -d body', 'cannot send a body with GET'],
    [
      'echo -----BEGIN CERTIFICATE----- >ca; printf "GET $URL HTTP/1.1\\r\\nHermitsh-Ca: $(base64 ca)\\r\\n\\r\\n" | nc -NU /dev/network',
      'cannot check the server',
    ],
    ...(name === 'workerd'
      ? []
      : [
          ['c /stored/gzip/a.tar.gz', 'is stored packed'],
          ['c /stored/gzip/a.svgz', 'is stored packed'],
          ['c /text -A my-app', 'cannot send a User-Agent'],
          ['c /text -b a=1', 'cannot send the header cookie'],
        ]),
  ])('says what it cannot do: %s', async (body, reason) => {
    await using origin = await startOrigin();
    const script = `exec 2>&1; URL=${origin.url}; c() { curl -sS "\${@:2}" $URL$1; }; ${body}`;
    expect(await engine.call('run', origin.url, script)).toContain(reason);
  });

  test("the gateway's TLS is the same as in Node, byte for byte", async () => {
    const hello = (await clientHello()).toString('base64');
    const expected = await answerHello(hello);
    expect(expected).toMatch(/^ 16 03 03.{1200,}BEGIN CERTIFICATE/s);
    expect(await engine.call('answerHello', hello)).toBe(expected);
  });

  test('curl goes through its fetch', async () => {
    await using server = await serve(async (request, response) => {
      response.setHeader('access-control-allow-origin', '*');
      const size = Buffer.concat(await request.toArray()).length;
      if (request.url === '/open/moved') response.writeHead(302, { location: '/open' }).end();
      else response.end(`${size} ${request.headers.cookie} .`);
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
