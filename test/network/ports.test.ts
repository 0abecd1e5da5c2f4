import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { listening } from './servers.ts';

const inline = new Runtime({ workers: false });
afterAll(() => inline.dispose());

const cgi = (body: string) => `#!/bin/bash\n${body}\n`;
const HTTPD = "chmod +x www/*.cgi; exec mini_httpd -D -p 8080 -d www -c '*.cgi'";
const large = randomBytes(3_000_000);
const files = {
  'www/index.html': '<h1>hello</h1>\n',
  'www/large': large,
  'www/folder/index.html': 'inside\n',
  'www/echo.cgi': cgi(
    'printf "%s\\r\\n" "Content-Type: $CONTENT_TYPE" "X-Seen: $REQUEST_METHOD $QUERY_STRING" ""; head -c "$CONTENT_LENGTH"',
  ),
  'www/slow.cgi': cgi("sleep 0.05; printf 'Content-Type: text/plain\\r\\n\\r\\nlate'"),
};

/** A server that gives these bytes to the first caller, and then hangs up. */
async function answering(sandbox: Sandbox, response: string | Uint8Array) {
  await sandbox.fs.writeFile('response', response);
  return listening(sandbox, 'exec nc -Nl 80 <response >request');
}

// It writes to the system log, which nobody reads, before it calls perror.
test("a second server says that the port is in use, as Debian's mini_httpd does", async () => {
  await using sandbox = await Sandbox.create();
  const server = 'mini_httpd -D -h 127.0.0.1 -p 8080';
  await listening(sandbox, `exec ${server}`);
  expect(await sandbox.exec(server)).toMatchObject({
    exitCode: 1,
    stderr: "bind: Address already in use\nmini_httpd: can't bind to any address\n",
  });
});

describe.each([
  ['in a worker', {}],
  ["on the caller's thread", { runtime: inline }],
  ['in a deterministic sandbox', { deterministic: true }],
])('sandbox.fetch %s', (_, options) => {
  test('gets files and CGI from a real server', async () => {
    await using sandbox = await Sandbox.create({ files, ...options });
    await listening(sandbox, HTTPD);
    const page = await sandbox.fetch(8080, '/');
    expect([page.status, page.headers.get('content-type'), await page.text()]).toEqual([
      200,
      'text/html; charset=UTF-8',
      files['www/index.html'],
    ]);
    expect(large.equals(Buffer.from(await (await sandbox.fetch(8080, '/large')).arrayBuffer()))).toBe(true);
    expect((await sandbox.fetch(8080, '/missing')).status).toBe(404);
    const head = await sandbox.fetch(8080, '/large', { method: 'HEAD' });
    expect([head.body, head.headers.get('content-length')]).toEqual([null, '3000000']);
    const echo = await sandbox.fetch(8080, '/echo.cgi?q=a b', {
      method: 'post',
      body: new URLSearchParams({ a: 'é' }),
    });
    expect([echo.headers.get('x-seen'), await echo.text()]).toEqual(['POST q=a%20b', 'a=%C3%A9']);
    const many = Array.from({ length: 20 }, async () => (await sandbox.fetch(8080, '/slow.cgi')).text());
    expect(new Set(await Promise.all(many))).toEqual(new Set(['late']));
  });

  test('streams both ways at once', async () => {
    await using sandbox = await Sandbox.create(options);
    // The request's chunks are sent back as the response's.
    const echo = `read -r; while read -r -t 5 && ((\${#REPLY} > 1)); do :; done
      printf 'HTTP/1.1 200 OK\\r\\nTransfer-Encoding: chunked\\r\\n\\r\\n'; while read -r -t 60; do echo "$REPLY"; done`;
    await listening(sandbox, `mkfifo back; nc -l 80 <back | { ${echo}; } >back`);
    const { readable, writable } = new TextEncoderStream();
    const writer = writable.getWriter();
    const response = await sandbox.fetch(80, '/', { method: 'POST', body: readable });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (const word of ['one', 'two']) {
      await writer.write(word);
      expect((await reader.read()).value).toBe(word);
    }
    await writer.close();
    expect((await reader.read()).done).toBe(true);
  });
});

test('a deterministic sandbox runs a background server for a request', async () => {
  const dates = [];
  for (const _ of [1, 2]) {
    await using sandbox = await Sandbox.create({ files, deterministic: true });
    await sandbox.exec(`(sleep 2; ${HTTPD}) &>/dev/null &`);
    const response = await sandbox.fetch(8080, '/');
    dates.push([
      response.headers.get('date'),
      await response.text(),
      (await sandbox.exec('echo $EPOCHREALTIME')).stdout,
    ]);
    await expect(sandbox.fetch(1, '/')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  }
  expect(dates[0][0]).toBe('Wed, 01 Jan 2025 00:00:02 GMT');
  expect(dates[1]).toEqual(dates[0]);
});

test('onPortOpen tells every subscriber, whatever the others do', async () => {
  await using sandbox = await Sandbox.create();
  const [early, all] = [[], []];
  using logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  sandbox.onPortOpen(() => {
    throw new Error('thrown');
  });
  sandbox.onPortOpen(() => Promise.reject(new Error('rejected')));
  const stop = sandbox.onPortOpen((port) => early.push(port));
  sandbox.onPortOpen((port) => all.push(port));
  await listening(sandbox, 'nc -l 1000');
  await expect.poll(() => logged.mock.calls.map(([{ message }]) => message).sort()).toEqual(['rejected', 'thrown']);
  stop();
  await sandbox.startShell();
  const opened = new Promise((resolve) => sandbox.onPortOpen(resolve));
  sandbox.shellExec('nc -lU socket & nc -l 2000');
  await opened;
  expect([early, all]).toEqual([[1000], [1000, 2000]]);
});

test('redirects are followed inside the sandbox, as init.redirect says', async () => {
  await using sandbox = await Sandbox.create({ files });
  await listening(sandbox, HTTPD);
  const followed = await sandbox.fetch(8080, '/folder');
  expect([followed.url, followed.redirected, await followed.text()]).toEqual([
    'http://localhost:8080/folder/',
    true,
    'inside\n',
  ]);
  expect((await sandbox.fetch(8080, '/folder', { redirect: 'manual' })).status).toBe(302);
  await expect(sandbox.fetch(8080, '/folder', { redirect: 'error' })).rejects.toThrow(/redirects/);
  await answering(sandbox, 'HTTP/1.1 302 Found\r\nLocation: https://elsewhere.invalid/\r\n\r\n');
  expect((await sandbox.fetch(80, '/')).status).toBe(302);
});

test('a redirect to another port drops credentials', async () => {
  await using sandbox = await Sandbox.create({
    files: { moved: 'HTTP/1.1 302 Found\r\nLocation: http://localhost\r\n\r\n' },
  });
  await listening(sandbox, 'exec nc -Nl 81 <moved');
  const target = await answering(sandbox, 'HTTP/1.1 204 None\r\n\r\n');
  await sandbox.fetch(81, '/', { headers: { authorization: 'secret', cookie: 'secret', other: 'kept' } });
  await target.wait();
  expect((await sandbox.fs.readFile('request', 'utf8')).match(/secret|kept/g)).toEqual(['kept']);
});

test.each([{ integrity: 'sha256-AAAA' }, { redirect: 'never' }])('fetch refuses %j', async (init) => {
  await using sandbox = await Sandbox.create();
  await expect(sandbox.fetch(80, '/', init)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
});

test('interim responses, cookies and gzip', async () => {
  await using sandbox = await Sandbox.create();
  const head =
    'HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.0 201 Made\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nContent-Encoding: gzip\r\n\r\n';
  await answering(sandbox, Buffer.concat([Buffer.from(head), gzipSync('plain')]));
  const response = await sandbox.fetch(80, '/');
  expect([response.status, response.statusText, await response.text()]).toEqual([201, 'Made', 'plain']);
  expect([...response.headers]).toEqual([
    ['set-cookie', 'a=1'],
    ['set-cookie', 'b=2'],
  ]);
});

const CHUNKED = 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n';

test.each([
  ['', /closed before/],
  ['SSH-2.0\r\n', /Parse Error/],
  ['HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort', /closed before/],
  ['HTTP/1.1 200 OK\r\nContent-Length: -9\r\n\r\nbody', /Content-Length/],
  ['HTTP/1.1 999 What\r\n\r\n', /status/],
  [`HTTP/1.1 200 OK\r\nLong: ${'x'.repeat(500_000)}`, /header/],
  [`${CHUNKED}-4\r\nbody`, /valid size/],
  [`${CHUNKED}${'0'.repeat(900_000)}`, /header/],
  [`${CHUNKED}4\r\nbody\r\n`, /closed before/],
])('a broken response is an error (%#)', async (response, message) => {
  await using sandbox = await Sandbox.create();
  await answering(sandbox, response);
  await expect(sandbox.fetch(80, '/').then((answer) => answer.text())).rejects.toThrow(message);
});

test('any bytes in any chunks arrive whole', { timeout: FUZZ_TIMEOUT }, async () => {
  await using sandbox = await Sandbox.create();
  const chunks = fc.array(fc.uint8Array({ minLength: 1, maxLength: 100_000, size: 'xlarge' }), { maxLength: 8 });
  const property = fc.asyncProperty(chunks, async (parts) => {
    const framed = parts.flatMap((part) => [`${part.length.toString(16)};x=y\r\n`, part, '\r\n']);
    const server = await answering(
      sandbox,
      Buffer.concat([CHUNKED, ...framed, '0\r\nA: b\r\n\r\n'].map((part) => Buffer.from(part))),
    );
    expect(Buffer.concat(parts).equals(Buffer.from(await (await sandbox.fetch(80, '/')).arrayBuffer()))).toBe(true);
    await server.wait();
  });
  await fc.assert(property, fuzzSettings(15));
});

test('an endless response waits for its reader, and ends when that cancels', async () => {
  await using sandbox = await Sandbox.create({ deterministic: true });
  const server = await listening(sandbox, "{ printf 'HTTP/1.1 200 OK\\r\\n\\r\\n'; tee sent </dev/zero; } | nc -l 80");
  const response = await sandbox.fetch(80, '/');
  await sandbox.exec('sleep 100');
  expect((await sandbox.fs.stat('sent')).size).toBeLessThan(1 << 20);
  await response.body.cancel();
  await server.wait();
});

test('a signal, a failing body and dispose each end a request', async () => {
  await using sandbox = await Sandbox.create();
  await listening(sandbox, 'nc -kl 80');
  await expect(sandbox.fetch(80, '/', { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ code: 'ABORTED' });
  await expect(sandbox.fetch(80, '/', { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORTED' });
  const body = new ReadableStream({ pull: (controller) => controller.error(new Error('no more')) });
  await expect(sandbox.fetch(80, '/', { method: 'PUT', body })).rejects.toThrow(/no more/);
  const pending = expect(sandbox.fetch(80, '/')).rejects.toMatchObject({ code: 'DISPOSED' });
  await sandbox.dispose();
  await pending;
});

test('bad arguments are refused', async () => {
  await using sandbox = await Sandbox.create();
  await expect(sandbox.fetch(80, '/')).rejects.toThrow('nothing in the sandbox listens on port 80');
  for (const call of [
    [0, '/'],
    ['80', '/'],
    [80, 'x'],
    [80, '/', { method: 'GET / HTTP/1.1\r\n' }],
    [80, '/', { headers: { a: 'b\r\nc: d' } }],
  ])
    await expect(sandbox.fetch(...call)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
});
