import { randomBytes, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { acceptTls } from '../../src/host/network/tls/server.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { clientHello, listening, serve } from './servers.ts';

const AUTHORITY = '/etc/ssl/certs/ca-certificates.crt';
const ALLOW = [
  'http://a.test/v1',
  'https://a.test/v1',
  'https://b.test:8443',
  'https://192.0.2.1',
  'https://[2001:db8::1]',
];

async function withMock(options = {}, answer = (url: string, init) => new Response(init.body ?? `${url}\n`)) {
  const fetched: string[] = [];
  const fetch = (url: string, init) => {
    fetched.push(url);
    return answer(url, init);
  };
  return Object.assign(await Sandbox.create({ network: { allow: ALLOW, fetch }, ...options }), { fetched });
}

/** A name's address, or the address itself. */
const at = (name: string) => `$(readlink /proc/gateway/names/${name} || echo ${name})`;
const get = (path: string, headers = 'Host: a.test\r\n') => `GET ${path} HTTP/1.1\r\n${headers}\r\n`;
const statuses = (text: string) => text.match(/^HTTP\/1\.1 \d+/gm)?.map((line) => Number(line.slice(9)));
const send = async (sandbox: Sandbox, stdin: string, port = 80) =>
  (await sandbox.exec(`nc -N ${at('a.test')} ${port}`, { stdin })).stdout;

/** Node's own TLS client, whose bytes go through a socket in the sandbox. */
async function tlsTo(sandbox: Sandbox, host: string, port: number, options = {}) {
  const ca = (await sandbox.exec(`cat ${AUTHORITY}`)).stdout;
  const nc = await sandbox.spawn('bash', ['-c', `exec nc -N ${at(host)} ${port}`]);
  const [input, output] = [await nc.stdin(), (await nc.stdout()).bytes().getReader()];
  const socket = new Duplex({
    read: async () => socket.push((await output.read().catch(() => undefined))?.value ?? null),
    write: (bytes, _, done) =>
      void input.write(bytes).then(
        () => done(),
        () => {},
      ),
  }).on('error', () => {});
  const secure = connect({ socket, host, ca, ...options });
  await once(secure, 'secureConnect');
  return secure;
}

describe('http', () => {
  test('every request on one connection is checked', async () => {
    await using sandbox = await withMock();
    const answers = await send(sandbox, ['/v1/a', '/v1/b', '/admin', '/v1/c'].map((path) => get(path)).join(''));
    expect(statuses(answers)).toEqual([200, 200, 403]);
    expect(answers).toMatch(/^HTTP\/1.1 403 Forbidden \(http:\/\/a.test\/admin is refused.*network\.allow/m);
    expect(sandbox.fetched).toEqual(['http://a.test/v1/a', 'http://a.test/v1/b']);
  });

  test.each([
    ['another host', get('/v1', 'Host: b.test:8443\r\n'), 80, 403],
    ['a host with a user', get('/v1', 'Host: a.test@b.test\r\n'), 80, 403],
    ['an absolute URL', get('https://b.test:8443/'), 80, 400],
    ['a tunnel', 'CONNECT b.test:8443 HTTP/1.1\r\n\r\n', 80, 400],
    ['no TLS at the port for it', get('/v1'), 443, 403],
    ['a path that climbs', get('/v1/../admin'), 80, 403],
    ['no HTTP', 'SSH-2.0-x\r\n\r\n', 80, 400],
  ])('%s is refused', async (_, text, port, status) => {
    await using sandbox = await withMock();
    expect([statuses(await send(sandbox, text, port)), sandbox.fetched]).toEqual([[status], []]);
  });

  test('a body is never taken for a request', async () => {
    await using sandbox = await withMock({}, () => new Response('ok\n'));
    const inner = get('/v1/inner');
    const post = `POST /v1 HTTP/1.1\r\nContent-Length: ${inner.length}\r\n\r\n${inner}`;
    expect(statuses(await send(sandbox, `${post}${get('/v1/next')}bad\r\n\r\n`))).toEqual([200, 200, 400]);
    expect(sandbox.fetched).toEqual(['http://a.test/v1', 'http://a.test/v1/next']);
  });

  test.each([
    ['the client asks', get('/v1', 'Connection: close\r\n'), {}],
    ['the client has HTTP/1.0', 'GET /v1 HTTP/1.0\r\n\r\n', {}],
    ['a body is shorter than it says', get('/v1'), { 'content-length': '9' }],
  ])('the connection ends when %s', async (_, first, headers) => {
    await using sandbox = await withMock({}, () => new Response('ok\n', { headers }));
    expect(statuses(await send(sandbox, first + get('/v1')))).toEqual([200]);
  });

  test('another port or address fails, and names the option', async () => {
    await using sandbox = await withMock();
    const { stderr } = await sandbox.exec(`nc -vz ${at('a.test')} 22; nc -vz 192.0.2.1 80`);
    expect(stderr).toMatch(
      /a.test:22 is not under the option network.allow.*\n.*refused\n.*192.0.2.1:80 is not under.*\n.*unreachable\n$/,
    );
  });

  test("an allowed localhost is the host's, unless the sandbox has its own", async () => {
    await using server = await serve((_, response) => response.end('outside'));
    await using sandbox = await Sandbox.create({ network: { allow: [server.url] } });
    const { port } = new URL(server.url);
    const ask = async () => (await sandbox.exec(`nc -N localhost ${port}`, { stdin: get('/', '') })).stdout;
    expect(await ask()).toMatch(/outside$/);
    await listening(sandbox, `echo inside | nc -l ${port}`);
    expect(await ask()).toBe('inside\n');
  });

  test('an allowed name resolves in any case, and another names the option', async () => {
    await using sandbox = await withMock();
    const { stdout, stderr } = await sandbox.exec('nc -N A.test 80; echo >/dev/tcp/c.test/80', { stdin: get('/v1') });
    expect([statuses(stdout), stderr]).toEqual([[200], expect.stringMatching(/name resolution.*network\.allow/)]);
  });

  test('a fork has the names of its own option', async () => {
    await using sandbox = await withMock();
    await using fork = await sandbox.fork({ network: { allow: ['https://c.test'] } });
    expect((await fork.exec('ls /proc/gateway/names')).stdout).toBe('c.test\n');
  });
});

describe('https', () => {
  test('one connection carries large bodies, until a request is refused', async () => {
    await using sandbox = await withMock();
    const secure = await tlsTo(sandbox, 'a.test', 443, { ALPNProtocols: ['h2', 'http/1.1'] });
    expect([secure.getProtocol(), secure.alpnProtocol]).toEqual(['TLSv1.3', 'http/1.1']);
    const agent = Object.assign(new Agent({ keepAlive: true }), { createConnection: () => secure });
    const post = async (path: string, body: Buffer) => {
      const [response] = await once(request(`https://a.test${path}`, { method: 'POST', agent }).end(body), 'response');
      return [response.statusCode, Buffer.concat(await response.toArray()).equals(body)];
    };
    for (const size of [1, 16384, 700_000]) expect(await post('/v1', randomBytes(size))).toEqual([200, true]);
    expect(await post('/v2', randomBytes(9))).toEqual([403, false]);
    expect(sandbox.fetched).toEqual(Array(3).fill('https://a.test/v1'));
  });

  test.each([
    ['b.test', 8443, 'https://b.test:8443/', 'X25519'],
    ['192.0.2.1', 443, 'https://192.0.2.1/', 'P-256:X25519'],
    ['2001:db8::1', 443, 'https://[2001:db8::1]/', 'auto'],
  ])('%s has a certificate, whichever curve the client tries first', async (host, port, url, ecdhCurve) => {
    await using sandbox = await withMock();
    const secure = await tlsTo(sandbox, host, port, { ecdhCurve, checkServerIdentity: () => undefined });
    const certificate = new X509Certificate(secure.getPeerCertificate().raw);
    expect(host === 'b.test' ? certificate.checkHost(host) : certificate.checkIP(host)).toBe(host);
    secure.write('GET / HTTP/1.0\r\n\r\n');
    expect((await secure.toArray()).join('')).toContain(`\r\n\r\n${url}\n`);
  });

  test.each([
    [{ maxVersion: 'TLSv1.2' }, /protocol version/],
    [{ ciphers: 'TLS_CHACHA20_POLY1305_SHA256' }, /handshake failure/],
    [{ ALPNProtocols: ['h2'] }, /no application protocol/],
    [{ servername: 'b.test' }, /altnames/],
  ])('a client with %j is told why not', async (options, message) => {
    await using sandbox = await withMock();
    await expect(tlsTo(sandbox, 'a.test', 443, options)).rejects.toThrow(message);
  });

  test('each sandbox has an authority of its own, which a fork and a seed repeat', async () => {
    const of = async (sandbox: Sandbox) => {
      await using _ = sandbox;
      const { stdout } = await sandbox.exec(`cat ${AUTHORITY}`);
      await using fork = await sandbox.fork();
      expect((await fork.exec(`cat ${AUTHORITY}`)).stdout).toBe(stdout);
      return new X509Certificate(stdout).fingerprint;
    };
    const seen = [];
    for (const deterministic of [false, false, true, true]) seen.push(await of(await withMock({ deterministic })));
    expect([new Set(seen).size, seen[2]]).toEqual([3, seen[3]]);
  });

  test("to curl, the sandbox's bundle stands for the host's", async () => {
    await using sandbox = await withMock();
    expect((await sandbox.exec(`curl -sS --cacert ${AUTHORITY} https://a.test/v1`)).stdout).toBe('https://a.test/v1\n');
  });

  test('a damaged hello ends the handshake, and nothing else', { timeout: FUZZ_TIMEOUT }, async () => {
    const hello = await clientHello();
    const damage = fc.array(fc.tuple(fc.nat(hello.length - 1), fc.nat(255)), { maxLength: 4 });
    const property = fc.asyncProperty(damage, fc.nat(hello.length), async (changes, cut) => {
      const bytes = Uint8Array.from(hello);
      for (const [place, value] of changes) bytes[place] = value;
      const pieces = [bytes.subarray(0, cut), bytes.subarray(cut)].filter(({ length }) => length > 0);
      const written = [];
      const wire = {
        read: async () => pieces.shift() ?? new Uint8Array(),
        write: async (_, last) => void written.push(last),
      };
      expect([await acceptTls(wire, 'seed', ['a.test']), written.at(-1)]).toEqual([undefined, true]);
    });
    await fc.assert(property, fuzzSettings(100));
  });
});
