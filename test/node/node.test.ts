import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import node from '@hermitsh/node';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { expectSameAsLinux, onLinux, onOurKernel } from '../support/oracle.ts';
import { NODE_ON_PATH, startRegistry } from './registry.ts';

const options = { programs: { node } };
const SCRIPTS = join(import.meta.dirname, 'scripts');
const run = (code: string, more = {}) => onOurKernel({ script: 'node', stdin: code }, { ...options, ...more });

describe('as Node does', () => {
  test.each(readdirSync(SCRIPTS))('%s', async (name) => {
    const script = `${NODE_ON_PATH}\n${readFileSync(join(SCRIPTS, name), 'utf8')}`;
    await expectSameAsLinux({ script, errors: /^(Assertion failed: no|to stderr)$/ }, options);
  });

  test('any bytes and any text convert', async () => {
    const byte = fc.constantFrom(0, 0x41, 0x80, 0x8f, 0x90, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xff);
    const stdin = JSON.stringify(fc.sample(fc.array(byte), { seed: 1, numRuns: 500 }));
    const code = `for (const bytes of JSON.parse(fs.readFileSync(0))) {
      const decoder = new TextDecoder();
      const streamed = bytes.map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })).join("") + decoder.decode();
      const text = String.fromCharCode(...bytes.map((byte) => (byte - 20) * 257));
      console.log(Buffer.from(bytes).toString(), streamed, Buffer.from(text).toString("hex"), Buffer.from(text, "latin1").toString("base64url"));
    }`;
    await expectSameAsLinux({ script: `${NODE_ON_PATH}; node -e '${code}'`, stdin }, options);
  });
});

test('--version says what it is', async () => {
  const { stdout } = await onOurKernel({ script: 'node --version; node -p process.versions.node' }, options);
  expect(stdout).toMatch(/^v20\.[\d.]+ \(not Node\.js: QuickJS .*\)\n20\.\d+\.\d+\n$/);
});

test('what is lacking throws with its name', async () => {
  const { stdout } =
    await run(`for (const use of [() => require('http2'), () => require('crypto').createSign(), () => new (require('worker_threads').Worker)()])
    try { use() } catch (error) { console.log(error.code, error.message.replace(/ is not.*/, '')) }`);
  expect(stdout.split('\n')).toEqual([
    'ERR_NOT_IMPLEMENTED The module node:http2',
    'ERR_NOT_IMPLEMENTED crypto.createSign',
    'ERR_NOT_IMPLEMENTED worker_threads.Worker',
    '',
  ]);
});

test("no function of Node 20's modules is silently missing", async () => {
  const list = `for (const name of require('module').builtinModules) try {
    for (const [key, value] of Object.entries(require(name))) if (typeof value === 'function' && key[0] !== '_') console.log(name, key)
  } catch {}`;
  const ours = (await run(list)).stdout.split('\n');
  const modules = new Set(ours.map((line) => line.split(' ')[0]));
  const theirs = onLinux({ script: `${NODE_ON_PATH}; node`, stdin: list }).stdout.split('\n');
  expect(theirs.length).toBeGreaterThan(500);
  expect(theirs.filter((line) => modules.has(line.split(' ')[0]) && !ours.includes(line))).toEqual([]);
});

test("a script sees nothing of the host's realm", async () => {
  const { stdout } = await run(`const outer = (() => {}).constructor('return this')();
    console.log(outer === globalThis, outer.process.arch, typeof native, typeof WebAssembly, Object.keys(process.env).includes('VITEST'))`);
  expect(stdout).toBe('true wasm32 undefined undefined false\n');
});

test('limits hold', async () => {
  await using sandbox = await Sandbox.create({ ...options, limits: { memoryBytes: 64 << 20 } });
  for (const code of ['for (;;);', '/(a*)*b/.test("a".repeat(99))']) {
    await expect(sandbox.exec('node -e', { args: [code], timeoutMs: 500 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  }
  const hungry = await sandbox
    .exec('node -e "for (const all = [];;) all.push(new Uint8Array(1 << 20))"')
    .catch((error) => error.result);
  expect(hungry.stderr).toMatch(/memory/);
  expect((await sandbox.exec('node -p 1')).stdout).toBe('1\n');
});

test('deep nesting is an error that a script can catch', async () => {
  const { stdout } = await run(`const deep = '['.repeat(1e6);
    for (const dive of [() => JSON.parse(deep), () => eval(deep), function f() { [1].map(f) }, () => RegExp('('.repeat(1e6))])
      try { dive() } catch { console.log('caught') }`);
  expect(stdout).toBe('caught\n'.repeat(4));
});

test('a deterministic run repeats, and its timers take no real time', async () => {
  const code = 'setTimeout(() => console.log(Date.now(), Math.random(), crypto.randomUUID(), performance.now()), 36e5)';
  const first = await run(code, { deterministic: true });
  expect(first.stdout).toMatch(/^\d+ 0\.\d+ [\w-]{36} 36\d{5}/);
  expect(await run(code, { deterministic: true })).toEqual(first);
});

test('fetch leaves the sandbox only where network.allow lets it', async () => {
  const registry = await startRegistry();
  registry.publish({ name: 'open', version: '1.0.0' });
  const code = `(async () => { for (const path of ['open', 'closed'])
    console.log(await fetch('${registry.url}' + path).then((r) => r.json()).then((json) => json.name, (error) => error.message)) })()`;
  expect((await run(code)).stdout).toBe('fetch failed\nfetch failed\n');
  expect((await run(code, { network: { allow: [`${registry.url}open`] } })).stdout).toBe('open\nfetch failed\n');
  expect(registry.requests.map(({ url }) => url)).toEqual(['/open']);
  registry.close();
});

test('node --test runs suites and hooks, and fails with them', async () => {
  const source = `import { after, beforeEach, describe, it, test } from 'node:test';
    after(() => console.log('after'));
    describe('suite', () => { beforeEach(() => console.log('each')); it('passes', (t, done) => setImmediate(done)); it.skip('waits') });
    test('outer', (t) => t.test('inner', () => { if (process.env.FAIL) throw 'no' }));`;
  const { stdout } = await onOurKernel(
    {
      script: 'node --test; echo $?; FAIL=1 node --test | grep -a fail; echo $PIPESTATUS',
      files: { 'a.test.mjs': source },
    },
    options,
  );
  expect(Buffer.from(stdout, 'latin1').toString()).toMatch(
    /suite\neach\n {2}✔ passes\n.*SKIP\n✔ suite\n {2}✔ inner\n✔ outer\nafter\nℹ tests 4\n[^✖]*\n0\nℹ fail 2\n1\n$/,
  );
});

test.each([
  "test('slow', { timeout: 20 }, () => sleep(500))",
  "test('quick', { timeout: 50_000 }, () => sleep(5))",
  "test('callback', { timeout: 20 }, (t, done) => void setTimeout(done, 500))",
  "describe('suite', { timeout: 20 }, () => it('slow', () => sleep(500)))",
  "test('outer', (t) => t.test('inner', { timeout: 20 }, () => sleep(500)))",
  "beforeEach(() => sleep(500), { timeout: 20 }); test('quick', () => {})",
])('a time limit of node:test decides as in Node: %s', (code) => {
  const imports = `import { beforeEach, describe, it, test } from 'node:test';
    import { setTimeout as sleep } from 'node:timers/promises';`;
  const script = `${NODE_ON_PATH}; node --check a.mjs && node a.mjs > report; echo $? $(grep -cE -m1 'timed out|hookFailed' report)`;
  return expectSameAsLinux({ script, files: { 'a.mjs': imports + code } }, options);
});

test.each([
  "new Date().toLocaleDateString('de-DE')",
  "new Date().toLocaleString('en-GB')",
  "new Date().toLocaleTimeString('en-US', { timeZone: 'Asia/Tokyo' })",
  "new Date().toLocaleDateString(undefined, { month: 'long' })",
  "[1.5].toLocaleString('fr')",
  "1000n.toLocaleString('de')",
  "'ä'.localeCompare('z', 'sv')",
  "'a'.localeCompare('A', 'en', { caseFirst: 'upper' })",
  "'i'.toLocaleUpperCase('tr')",
  "require('vm').runInThisContext('1', { timeout: 5 })",
  "require('child_process').fork('a.js', { serialization: 'advanced' })",
  "require('http').get('http://localhost', { agent: { connect() {} } })",
  "require('child_process').spawnSync('id', { uid: 0 })",
  "require('fs').writeFileSync(Buffer.of(0xff), '')",
  "require('node:test')('counted', { plan: 1 }, () => {})",
])('%s is refused, not answered wrongly', async (code) => {
  expect((await run(`try { ${code} } catch ({ code }) { console.log(code) }`)).stdout).toMatch(
    /^ERR_NOT_IMPLEMENTED\n/,
  );
});

test('on a terminal: the REPL, line editing, colours and Ctrl-C', async () => {
  await using sandbox = await Sandbox.create(options);
  let screen = '';
  const shell = await sandbox.startShell({ onOutput: (text) => (screen += text) });
  const type = async (keys: string, expected: string) => {
    screen = '';
    shell.write(keys);
    await expect.poll(() => screen, { timeout: 60_000 }).toContain(expected);
  };
  await type('node\r', '\x1b[0J> ');
  await type('function f() {\r', '... ');
  await type('return 6 }\r', 'undefined');
  await type('await f() * 8\x7f7\r', '\x1b[33m42\x1b[39m');
  await type('.exit\r', '$ ');
  await type('node -e "console.log(process.stdout.columns + 1); for (;;);"\r', '81');
  await type('\x03', '$ ');
  await type('echo "status $?"\r', 'status 130');
});
