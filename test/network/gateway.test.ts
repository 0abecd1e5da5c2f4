import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import dns from 'node:dns';
import { once } from 'node:events';
import { posix } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { describe, expect, test, vi } from 'vitest';
import { isPrivate } from '../../src/platform/node-lookup.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { listening, serve } from './servers.ts';

/** A sandbox whose requests go to `answer`, and nowhere else. */
async function withMock(allow: string[], answer = (_url: string, _init) => new Response('ok'), options = {}) {
  const fetched: string[] = [];
  const fetch = (url: string, init) => {
    fetched.push(url);
    return answer(url, init);
  };
  const sandbox = await Sandbox.create({ network: { allow, fetch }, ...options });
  /** Sends text to the gateway as it is, so that no client tidies it first. */
  const raw = async (stdin: string) => (await sandbox.exec('nc -NU /dev/network', { stdin })).stdout;
  const statusOf = async (url: string) => Number((await raw(`GET ${url} HTTP/1.1\r\n\r\n`)).split(' ')[1]);
  return Object.assign(sandbox, { fetched, raw, statusOf });
}

describe('the policy', () => {
  test('is off by default', async () => {
    await using server = await serve((_, response) => response.end());
    await using sandbox = await Sandbox.create();
    const { stdout, stderr, exitCode } = await sandbox.exec(`curl -isS -w '%{http_code}' ${server.url}/page`);
    expect([stdout, exitCode, server.requests]).toEqual(['000', 7, []]);
    expect(stderr).toContain(`curl: (7) ${server.url}/page is refused`);
    expect(stderr).toContain('network.allow');
  });

  test('matches origins exactly and paths by segment', async () => {
    await using sandbox = await withMock(['https://api.test/v1', 'http://whole.test:8080', 'https://dir.test/a%7e/']);
    const allowed = `https://api.test/v1 https://api.test/v1/ https://api.test/v1?x=/../y HTTPS://API.test:443/v1/a
      https://api.test/%761/a https://api.test/v1/@scope%2fname https://api.test/v1/a..b/..c
      http://whole.test:8080/..%2f https://dir.test/a~/b`;
    const refused = `https://api.test/ https://api.test/v10 https://api.test/V1 http://api.test/v1 https://api.test:444/v1
      https://api.test.evil.test/v1 https://sub.api.test/v1 https://api.test@evil.test/v1 https://evil.test\\@api.test/v1
      https://evil.test#@api.test/v1 https://user:secret@api.test/v1 https://api.test/v1/../admin https://api.test/v1/%2e%2E/admin
      https://api.test/v1\\..\\admin https://api.test/v1/..%2fadmin https://api.test/v1/..%5Cadmin https://api.test/v1/..;/admin
      https://api.test/x/../v1/a https://api.test/v1/./a
      https://api.test/v1/%252e%252e/admin https://api.test/v1%2f..%2fadmin https://api.test//v1 http://whole.test/ https://dir.test/a~`;
    for (const url of refused.split(/\s+/)) expect([url, await sandbox.statusOf(url)]).toEqual([url, 403]);
    for (const url of ['/v1', 'file:///etc/hosts', 'blob:https://api.test/v1', 'data:,x'])
      expect([url, await sandbox.statusOf(url)]).toEqual([url, 400]);
    expect(sandbox.fetched).toEqual([]);
    for (const url of allowed.split(/\s+/)) expect([url, await sandbox.statusOf(url)]).toEqual([url, 200]);
  });

  test('lets a public name lead to a private address only if told to', async () => {
    await using server = await serve((_, response) => response.end('reached'));
    // Every name leads to this test's own server.
    using _ = vi
      .spyOn(dns, 'lookup')
      .mockImplementation((_name, { all }, answer) =>
        all ? answer(null, [{ address: '127.0.0.1', family: 4 }]) : answer(null, '127.0.0.1', 4),
      );
    const get = async (name: string, options = {}) => {
      const url = server.url.replace('127.0.0.1', name);
      await using sandbox = await Sandbox.create({ network: { allow: [url], ...options } });
      return (await sandbox.exec(`curl -sS ${url} 2>&1`)).stdout;
    };
    for (const options of [{}, { fetch: (url, init, send) => send(url, init) }])
      expect(await get('app.example.com', options)).toMatch(/^curl: \(7\) .*network.allowPrivate/);
    expect(server.requests).toEqual([]);
    expect(await get('app.example.com', { allowPrivate: true })).toBe('reached');
    for (const name of ['db', 'host.docker.internal', 'a.localhost']) expect(await get(name)).toBe('reached');
  });

  test('knows private addresses in every spelling', () => {
    const hidden =
      '0.0.0.0 10.1.2.3 100.64.0.1 172.31.0.1 169.254.1.1 192.168.0.1 :: ::1 ::ffff:10.0.0.1 fd00::1 fe80::1';
    expect(hidden.split(' ').filter((address) => !isPrivate(address))).toEqual([]);
    expect(['172.32.0.1', '192.0.2.1', '::ffff:192.0.2.1', '2001:db8::1'].filter(isPrivate)).toEqual([]);
  });

  test('lets no path out of its prefix, however often a server decodes it', { timeout: FUZZ_TIMEOUT }, async () => {
    await using sandbox = await withMock(['https://api.test/v1']);
    const piece = fc.constantFrom('/', '/', '..', '.', 'a', '\\', '%2e', '%2f', '%5c', '%25', '2e', '2F', '%252e');
    const property = fc.asyncProperty(fc.array(piece, { maxLength: 7 }), async (pieces) => {
      if ((await sandbox.statusOf(`https://api.test/v1/${pieces.join('')}`)) !== 200) return;
      let path = new URL(sandbox.fetched.pop()).pathname;
      for (let round = 0; round < 4; round++, path = unescape(path))
        expect(`${posix.normalize(path.replaceAll('\\', '/'))}/`).toMatch(/^\/v1\//);
    });
    await fc.assert(property, fuzzSettings(200));
  });

  test.each([
    ['GET https://api.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n', '403', 'Host header'],
    ['TRACE https://api.test/ HTTP/1.1\r\n\r\n', '403', 'TRACE'],
    ['CONNECT api.test:443 HTTP/1.1\r\n\r\n', '400', 'absolute'],
    ['GET https://api.test/ HTTP/1.1\r\nContent-Length: 1\r\n\r\nx', '400', 'body with GET'],
    ['PUT https://api.test/ HTTP/1.1\r\nContent-Length: 5\r\n\r\nx', '400', 'closed before'],
    ['PUT https://api.test/ HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n', '403', 'memoryBytes'],
    ['nonsense\r\n', '400', 'not valid HTTP'],
  ])('refuses %j', async (request, status, reason) => {
    await using sandbox = await withMock(['https://api.test']);
    expect(await sandbox.raw(request)).toMatch(new RegExp(`^HTTP/1.1 ${status} .*\r\nHermitsh-Error: .*${reason}`));
    expect(sandbox.fetched).toEqual([]);
  });

  test('serves one request on a connection', async () => {
    await using sandbox = await withMock(['https://api.test']);
    await sandbox.raw('GET https://api.test/ HTTP/1.1\r\n\r\nGET https://other.test/ HTTP/1.1\r\n\r\n');
    expect(sandbox.fetched).toEqual(['https://api.test/']);
  });

  test('checks every redirect', async () => {
    await using other = await serve((_, response) => response.end('secret'));
    await using server = await serve(({ url }, response) => {
      const location = new URL(url, server.url).searchParams.get('to');
      response.writeHead(location ? 302 : 200, location ? { location } : {}).end(location ? '' : url);
    });
    await using sandbox = await Sandbox.create({ network: { allow: [`${server.url}/open`] } });
    const follow = (to: string) => sandbox.exec(`curl -sSL ${server.url}/open?to=${to}`);
    expect((await follow('/open/next')).stdout).toBe('/open/next');
    for (const to of ['/closed', '/open/../closed', other.url])
      expect(await follow(to)).toMatchObject({ stdout: '', exitCode: 7 });
    expect([other.requests, server.requests.filter(({ url }) => !url.startsWith('/open'))]).toEqual([[], []]);

    const follows = (url, init, send) => send(url, { ...init, redirect: 'follow' });
    await using sent = await Sandbox.create({ network: { allow: [`${server.url}/open`], fetch: follows } });
    await sent.exec(`curl ${server.url}/open?to=${other.url}`);
    expect(other.requests).toEqual([]);

    await using careless = await withMock([`${server.url}/open`], (url) => fetch(url));
    const { stdout, stderr } = await careless.exec(`curl -sS ${server.url}/open?to=${other.url}`);
    expect([stdout, stderr]).toEqual(['', expect.stringContaining('followed a redirect')]);
  });

  test.each([
    {},
    { allow: 'https://a.test' },
    { allow: ['a.test'] },
    { allow: ['localhost:80'] },
    { allow: ['https://*.test'] },
    { allow: ['https://a.test/?q'] },
    { allow: ['https://u:p@a.test'] },
    { allow: [], fetch: 1 },
    { allow: [], deny: [] },
  ])('the option %j is refused', async (network) => {
    await expect(Sandbox.create({ network })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  test('holds in a fork', async () => {
    await using sandbox = await withMock(['https://api.test']);
    await using fork = await sandbox.fork();
    expect(await fork.exec('curl -s https://api.test https://other.test')).toMatchObject({ stdout: 'ok', exitCode: 7 });
  });

  test('comes from --allow-net on the command line', async () => {
    await using server = await serve((_, response) => response.end('{"name":"x"}'));
    const script = `curl -s ${server.url}/b/c | jq -r .name; curl -s ${server.url}/c; echo $?`;
    const flags = ['--allow-net', `${server.url}/a`, '--allow-net', `${server.url}/b`];
    const running = promisify(execFile)(process.execPath, ['dist/cli.js', ...flags, '-c', script]);
    running.child.stdin.end();
    expect((await running).stdout).toBe('x\n7\n');
  });
});

describe("the owner's fetch", () => {
  test('adds credentials that the script never sees', async () => {
    await using server = await serve((_, response) => response.setHeader('set-cookie', ['a=1', 'b=2']).end('in'));
    const signed = (url, init) => fetch(url, { ...init, headers: { ...init.headers, authorization: 'Bearer hidden' } });
    await using sandbox = await withMock([server.url], signed);
    const { stdout, stderr } = await sandbox.exec(`curl -v ${server.url}; curl -s ${server.url}`);
    expect([stdout, stderr.includes('hidden'), stderr.match(/Set-Cookie/g).length]).toEqual(['inin', false, 2]);
    expect(server.requests.map(({ headers }) => [headers.authorization, headers.cookie])).toEqual(
      Array(2).fill(['Bearer hidden', undefined]),
    );
  });

  test('does not show what it throws', async () => {
    await using sandbox = await withMock(
      ['https://api.test'],
      () => new Response('', { headers: { key: 'hid\nden' } }),
    );
    expect((await sandbox.exec('curl -sS https://api.test')).stderr).toBe(
      'curl: (7) https://api.test/ could not be fetched: network.fetch failed\n',
    );
  });

  test("cannot pass on a server's imitation of a refusal", async () => {
    await using sandbox = await withMock(
      ['https://api.test'],
      () => new Response('no', { status: 403, headers: { 'Hermitsh-Error': 'x' } }),
    );
    expect(await sandbox.exec('curl -s https://api.test')).toMatchObject({ stdout: 'no', exitCode: 0 });
  });

  test('passes on a status text that is not ASCII', async () => {
    await using server = await serve((_, response) =>
      response.socket.end('HTTP/1.1 200 čĊ\r\nContent-Length: 0\r\n\r\n'),
    );
    await using sandbox = await withMock([server.url], fetch);
    expect(await sandbox.raw(`GET ${server.url} HTTP/1.1\r\n\r\n`)).toMatch(/^HTTP\/1.1 200 čĊ\r\nContent-Length/);
  });

  test('takes no virtual time in a deterministic sandbox', async () => {
    const late = () => new Promise((resolve) => setTimeout(resolve, 100, new Response('late')));
    await using sandbox = await withMock(['https://api.test'], late, { deterministic: true });
    expect((await sandbox.exec('curl -sm 1 https://api.test; echo " $SECONDS"')).stdout).toBe('late 0\n');
  });
});

describe('curl', () => {
  test('prints what native curl prints', async () => {
    await using server = await serve(async (request, response) => {
      const body = Buffer.concat(await request.toArray()).toString();
      const { method, url, headers } = request;
      if (url === '/redirect') response.writeHead(307, { location: '/moved', 'set-cookie': 'k=v' }).end();
      else if (url === '/missing') response.writeHead(404).end('none');
      else if (url === '/empty') response.writeHead(204).end();
      else if (url === '/gzip')
        response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('plain'.repeat(99)));
      else
        response.end(
          `${JSON.stringify([method, url, body, headers['content-type'], headers.authorization, headers.cookie, headers['x-a']])}\n`,
        );
    });
    const script = `c() { curl -q --noproxy '*' -sS "\${@:2}" ${server.url}$1 2>&1; echo "[$?]"; }
      c '/a%20b?c=d' -H 'X-A: 1' -u me:pw; c / -d a=1 --data-urlencode 'b=é &'; c / --json '{"a":1}' -X PATCH; c / -X DELETE
      c / -X POST; echo piped | c /put -T -; c /redirect -L -b '' -d kept; c /missing; c /missing -f; c /empty -w '%{http_code}'
      c /gzip --compressed; c / -I -o /dev/null -w '%{http_code} %{size_download}'; c / -0; c / -4; c '/[1-3]'`;
    const native = await promisify(execFile)('bash', ['--norc', '-c', script]);
    await using sandbox = await Sandbox.create({ network: { allow: [server.url] } });
    expect((await sandbox.exec(script)).stdout).toBe(native.stdout);
  });

  test('moves large bodies unchanged, with and without a length', async () => {
    await using server = await serve(async (request, response) => response.end(Buffer.concat(await request.toArray())));
    await using sandbox = await Sandbox.create({
      files: { sent: randomBytes(6_000_000) },
      network: { allow: [server.url] },
    });
    const script = `curl -sS -T sent ${server.url} | cmp - sent; curl -sS -T - ${server.url} <sent | cmp - sent`;
    expect(await sandbox.exec(script)).toEqual({ stdout: '', stderr: '', exitCode: 0 });
    expect(server.requests.map(({ headers }) => headers['content-length'])).toEqual(['6000000', undefined]);
  });

  test('takes an endless response no faster than it is read, and aborts it on leaving', async () => {
    let pulled = 0;
    let cancel: () => void;
    const cancelled = new Promise<void>((resolve) => (cancel = resolve));
    const pull = (controller) => controller.enqueue(new Uint8Array(65536).fill(++pulled));
    await using sandbox = await withMock(
      ['https://api.test'],
      () => new Response(new ReadableStream({ pull, cancel })),
    );
    expect((await sandbox.exec('curl -s https://api.test | { sleep 0.3; head -c 3 | wc -c; }')).stdout).toBe('3\n');
    await cancelled;
    expect(pulled).toBeLessThan(32);
  });

  test('an endless upload ends at memoryBytes', async () => {
    const swallow = async (_, { body }) => new Response(await body.pipeTo(new WritableStream()));
    await using sandbox = await withMock(['https://api.test'], swallow, { limits: { memoryBytes: 32 << 20 } });
    const { stderr } = await sandbox.exec('yes | curl -sS -T - https://api.test');
    expect(stderr).toContain('limits.memoryBytes');
    expect((await sandbox.exec('curl -sS -T - https://api.test <<<small')).exitCode).toBe(0);
  });

  test.each(['kill', 'dispose'])('a request that has no answer is aborted by %s', async (how) => {
    let arrive: (response) => void;
    const arrived = new Promise((resolve) => (arrive = resolve));
    await using server = await serve((_, response) => arrive(response));
    await using sandbox = await Sandbox.create({ network: { allow: [server.url] } });
    const curl = await sandbox.spawn('curl', [server.url]);
    const closed = once(await arrived, 'close');
    await (how === 'kill' ? curl.kill() : sandbox.dispose());
    await closed;
  });

  test('fails when a response is cut short, or fetch fails', async () => {
    const server = await serve((_, response) => response.write('part', () => response.socket.end()));
    await using sandbox = await Sandbox.create({ network: { allow: [server.url] } });
    await using _ = server;
    expect((await sandbox.exec(`curl -s ${server.url}`)).exitCode).toBe(18);
    const reset = Object.assign(new Error('reset'), { code: 'ECONNRESET' });
    await using mocked = await withMock(['https://api.test'], () =>
      Promise.reject(new TypeError('failed', { cause: reset })),
    );
    expect((await mocked.exec('curl -sS https://api.test')).stderr).toContain('could not be fetched: ECONNRESET');
  });

  test('prefers a server in the sandbox', async () => {
    await using sandbox = await withMock(['http://localhost:8080'], () => new Response('outside\n'), {
      files: { 'index.html': 'inside\n' },
    });
    expect((await sandbox.exec('curl -s localhost:8080')).stdout).toBe('outside\n');
    await listening(sandbox, 'mini_httpd -D -p 8080');
    expect((await sandbox.exec('curl -s localhost:8080')).stdout).toBe('inside\n');
  });
});
