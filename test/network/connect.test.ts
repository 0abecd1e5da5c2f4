import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import node from '@hermitsh/node';
import fc from 'fast-check';
import { Sandbox, type WebSocketConnection } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { listening, serve, WS_PACKAGE } from './servers.ts';

const all = async <T>(stream: ReadableStream<T>) => {
  const chunks: T[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
};

describe.each([
  ['in a worker', {}],
  ['in a deterministic sandbox', { deterministic: true }],
])('a raw connection %s', (_, options) => {
  test('carries bytes both ways, and each way ends by itself', async () => {
    await using sandbox = await Sandbox.create(options);
    const large = randomBytes(1_000_000);
    await sandbox.fs.writeFile('large', large);
    const server = await listening(sandbox, 'nc -Nl 5000 <large >got');
    const { readable, writable } = await sandbox.connect(5000);
    const writer = writable.getWriter();
    await writer.write('héllo');
    expect(Buffer.concat(await all(readable)).equals(large)).toBe(true);
    await writer.write(large);
    await writer.close();
    await server.wait();
    expect((await sandbox.exec('{ printf héllo; cat large; } | cmp - got && echo same')).stdout).toBe('same\n');
  });

  test('close ends a read that waits, and later writes fail', async () => {
    await using sandbox = await Sandbox.create(options);
    await listening(sandbox, 'nc -dl 5000');
    const connection = await sandbox.connect(5000);
    const read = all(connection.readable);
    connection.close();
    expect(await read).toEqual([]);
    await expect(connection.writable.getWriter().write('x')).rejects.toMatchObject({ code: 'NETWORK' });
  });
});

test('connect names what is wrong', async () => {
  await using sandbox = await Sandbox.create();
  await expect(sandbox.connect(5000)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  await expect(sandbox.connect(0)).rejects.toThrow('the port must be');
  await expect(sandbox.connect(80, { path: '/' } as never)).rejects.toThrow('connect has no option path');
  await expect(sandbox.connect(80, { protocols: [] } as never)).rejects.toThrow('needs the option websocket');
  await expect(sandbox.connect(80, { websocket: '/', protocols: ['a\r\nb'] })).rejects.toThrow('an array of words');
  await listening(sandbox, 'mini_httpd -D -p 80');
  await expect(sandbox.connect(80, { websocket: '/none' })).rejects.toThrow('answered 404');
  await listening(sandbox, 'nc -dkl 81');
  const signal = AbortSignal.timeout(50);
  await expect(sandbox.connect(81, { websocket: '/', signal })).rejects.toMatchObject({ code: 'ABORTED' });
  const read = all((await sandbox.connect(81)).readable).catch(({ code }) => code);
  await sandbox.dispose();
  expect(await read).toBe('DISPOSED');
});

describe('a WebSocket', () => {
  const ECHO = `new (require('ws').WebSocketServer)({ port: 80 }).on('connection', (socket, { url, headers }) => {
    socket.send(url + ' ', { fin: false });
    socket.ping('there?');
    socket.once('pong', (data) => socket.send(headers.cookie + ' ' + data));
    socket.on('message', (data, binary) => String(data) === 'bye' ? socket.close(4000, 'done') : socket.send(data, { binary }));
  })`;

  test('talks to the ws package', { timeout: FUZZ_TIMEOUT }, async () => {
    await using sandbox = await Sandbox.create({ programs: { node }, files: { ...WS_PACKAGE, 'echo.js': ECHO } });
    await listening(sandbox, 'node echo.js');
    const socket = await sandbox.connect(80, { websocket: '/a?b', protocols: ['p', 'q'], headers: { cookie: 'c=d' } });
    const [reader, writer] = [socket.readable.getReader(), socket.writable.getWriter()];
    expect([socket.protocol, (await reader.read()).value]).toEqual(['p', '/a?b c=d there?']);
    const sized = fc.constantFrom(0, 125, 126, 65_535, 65_536, 300_000).map((size) => 'x'.repeat(size));
    const messages = fc.oneof(fc.string({ unit: 'grapheme' }), fc.uint8Array(), sized).filter((one) => one !== 'bye');
    const echoes = fc.asyncProperty(messages, async (message) => {
      await writer.write(message);
      expect((await reader.read()).value).toEqual(message);
    });
    await fc.assert(echoes, fuzzSettings(40));
    await writer.write('bye');
    expect([await socket.closed, (await reader.read()).done]).toEqual([{ code: 4000, reason: 'done' }, true]);

    const second = await sandbox.connect(80, { websocket: '/' });
    expect(() => second.close(1006)).toThrow('the code must be');
    second.close(3001, 'é');
    expect(await second.closed).toEqual({ code: 3001, reason: 'é' });
  });

  test.each([
    ['', 'hung up'],
    ['8105 68', 'hung up'],
    ['8180 00000000', 'not valid'],
    ['8300', 'not valid'],
    ['8000', 'out of order'],
    ['0900', 'control frame'],
    ['8101 ff', 'not UTF-8'],
    ['8801 03', 'code that is not valid'],
    ['827f 7fffffffffffffff', 'a message of over'],
  ])('keeps what came before the bytes "%s", and says why it ended', async (hex, reason) => {
    const head = 'HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n';
    const answer = Buffer.concat([Buffer.from(head), Buffer.from(`81026869${hex.replace(' ', '')}`, 'hex')]);
    await using sandbox = await Sandbox.create({ files: { answer } });
    await listening(sandbox, 'nc -Nl 80 <answer >/dev/null');
    const socket: WebSocketConnection = await sandbox.connect(80, { websocket: '/' });
    expect(await socket.closed).toEqual({ code: 1006, reason: expect.stringContaining(reason) });
    expect(await all(socket.readable)).toEqual(['hi']);
  });
});

describe('--publish', () => {
  const portOf = ({ url }: { url: string }) => Number(new URL(url).port);

  test("joins a port of this machine to the sandbox's, until the command ends", async ({ onTestFinished }) => {
    const spare = await serve(() => {});
    await spare[Symbol.asyncDispose]();
    const port = portOf(spare);
    const script = `echo ready; read; mkdir www; seq 200000 >www/n; mini_httpd -D -p 80 -d www &>/dev/null & read`;
    const command = spawn('node', ['dist/cli.js', '--publish', `${port}:80`, '-c', script]);
    onTestFinished(() => void command.kill());
    await once(command.stdout, 'data');
    expect(await buffer(connect(port, '127.0.0.1'))).toHaveLength(0);
    command.stdin.write('\n');
    const lines = async () => (await (await fetch(`${spare.url}/n`)).text()).split('\n').length;
    await expect.poll(lines, { timeout: 60_000 }).toBe(200_001);
    const halfClosed = connect(port, '127.0.0.1').end('GET /n HTTP/1.0\r\n\r\n');
    expect(String(await buffer(halfClosed))).toMatch(/\n200000\n$/);
    const idle = connect(port, '127.0.0.1').on('error', () => {});
    await once(idle, 'connect');
    command.stdin.end('\n');
    expect(await once(command, 'exit')).toEqual([0, null]);
    idle.destroy();
  });

  test('refuses bad ports, and one that is taken', async () => {
    await using taken = await serve(() => {});
    const run = (flag: string) =>
      spawnSync('node', ['dist/cli.js', '--publish', flag, '-c', ':'], { encoding: 'utf8' });
    for (const flag of ['80', '1:65536', 'host:80:80'])
      expect(run(flag)).toMatchObject({ status: 2, stderr: expect.stringContaining('needs HOSTPORT:PORT') });
    expect(run(`${portOf(taken)}:80`)).toMatchObject({ status: 125, stderr: expect.stringContaining('it is in use') });
  });
});
