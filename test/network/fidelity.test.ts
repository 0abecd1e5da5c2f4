import { Sandbox } from 'hermitsh';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { EVERYWHERE, IN_NODE, natively, ON_SERVERS, startOrigin, withHelpers } from './origin.ts';

let origin: Awaited<ReturnType<typeof startOrigin>>;
beforeAll(async () => {
  origin = await startOrigin();
});
afterAll(() => origin[Symbol.asyncDispose]());

async function inside(script: string, fetch?) {
  await using sandbox = await Sandbox.create({ network: { allow: [origin.url], fetch } });
  return await sandbox.exec(withHelpers(origin.url, script));
}

const plainly = (url, init) => fetch(url, { ...init, headers: { ...init.headers } });

describe.each([
  ['by default', undefined, { ...EVERYWHERE, ...ON_SERVERS, ...IN_NODE }],
  ['through send', (url, init, send) => send(url, { ...init }), { ...EVERYWHERE, ...ON_SERVERS }],
  ['through a plain fetch', plainly, { ...EVERYWHERE, head: ON_SERVERS['the length for HEAD'] }],
])('%s, curl gets what native curl gets', (_, fetch, scripts) => {
  test.each(Object.entries(scripts))('%s', async (_, script) => {
    expect((await inside(script, fetch)).stdout).toBe(await natively(withHelpers(origin.url, script)));
  });
});

test.each(['gzip', 'gzip/a.tgz', 'x-gzip', 'deflate', 'br', 'zstd', 'gzip,gzip', 'gzip,other'])(
  'through a plain fetch, a file stored as %s comes as it is or not at all',
  async (path) => {
    const script = `c /stored/${path} -S | od -An -tx1`;
    const { stdout, stderr } = await inside(script, plainly);
    if (stderr) expect(stderr).toMatch(/^curl: \(4\) .* is stored packed/);
    else expect(stdout).toBe(await natively(withHelpers(origin.url, script)));
  },
);

test("a mock's body counts as unpacked, whatever its headers say", async () => {
  const mock = async () => new Response('text', { headers: { 'content-encoding': 'gzip', 'content-length': '24' } });
  expect((await inside('c / --compressed; c /', mock)).stdout).toBe('text[0]\ntext[0]\n');
  using _ = vi.spyOn(globalThis, 'fetch').mockImplementation(mock);
  expect((await inside('c /; c / -X GET -d body')).stdout).toBe('text[0]\n[4]\n');
});

test.each(['--resolve api.test:80:127.0.0.1', '--connect-to ::other.test:', '--interface 127.0.0.1'])(
  'curl %s does not reach the usual server',
  async (option) => {
    const fetch = vi.fn();
    await using sandbox = await Sandbox.create({ network: { allow: ['http://api.test'], fetch } });
    const { stderr, exitCode } = await sandbox.exec(`curl -sS ${option} http://api.test`);
    expect([exitCode, stderr, fetch.mock.calls]).toEqual([7, expect.stringContaining(option.split(' ')[0]), []]);
  },
);

test.each([
  ['ENOTFOUND', 6],
  ['ECONNREFUSED', 7],
  ['ECONNRESET', 56],
  ['CERT_HAS_EXPIRED', 60],
])("the host's %s is curl's %i", async (code, exitCode) => {
  const fail = () => Promise.reject(new TypeError('fetch failed', { cause: { code } }));
  expect((await inside('c /', fail)).stdout).toBe(`[${exitCode}]\n`);
});
