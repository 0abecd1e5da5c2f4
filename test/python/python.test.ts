import python from '@hermitsh/python';
import sqlite from '@hermitsh/sqlite';
import { Terminal } from '@xterm/headless';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { describe, expect, onTestFinished, test } from 'vitest';
import { expectAsRecorded, expectSameAsLinux, recordedCases } from '../support/oracle.ts';
import { failureOf } from '../support/runtimes.ts';
import { SCRIPTS } from './scripts.ts';
import { CPYTHON, runModule } from './suite.ts';

const programs = { python, sqlite };

async function create(options: SandboxOptions = {}) {
  const sandbox = await Sandbox.create({ programs, ...options });
  onTestFinished(() => sandbox.dispose());
  return sandbox;
}

const run = (sandbox: Sandbox, source: string) => sandbox.exec('python3', { stdin: source, timeoutMs: 60_000 });

test.each(recordedCases('languages', 'python').filter(({ id }) => id.startsWith('python')))(
  'recorded: $id',
  (recorded) => expectAsRecorded(recorded, { programs }),
);

test.each(Object.keys(SCRIPTS))('as native: %s', (name) => expectSameAsLinux(SCRIPTS[name], { programs }));

test.each(['pathlib', 're', 'sqlite3'])("CPython's own tests of %s", { timeout: 300_000 }, async (name) => {
  const { counted, failures } = await runModule(CPYTHON, `test_${name}`, create);
  expect(counted).toBeGreaterThan(100);
  expect([...failures]).toEqual([]);
});

test('a script on stdin, and `python script.py`', async () => {
  const sandbox = await create({ files: { 'script.py': 'print("from a file")' } });
  expect(await run(sandbox, 'print("Hello from stdin!")')).toEqual({
    stdout: 'Hello from stdin!\n',
    stderr: '',
    exitCode: 0,
  });
  expect((await sandbox.exec('python script.py')).stdout).toBe('from a file\n');
});

test.each(['CFUNCTYPE(c_int)(int)', 'CFUNCTYPE(c_int)(5)()', 'CFUNCTYPE(c_int)(_memset_addr)()'])(
  'ctypes refuses %s',
  async (call) => {
    const { stderr } = await run(await create(), `from ctypes import *\nfrom ctypes import _memset_addr\n${call}`);
    expect(stderr).toMatch(/NotImplementedError: hermitsh: ctypes cannot/);
  },
);

test('the standard library loads as it is used', async () => {
  const loaded: string[] = [];
  const assets = Object.entries(python.assets).map(([name, asset]) => [name, () => loaded.push(name) && asset]);
  const sandbox = await create({ programs: { python: { ...python, assets: Object.fromEntries(assets) } } });
  await run(sandbox, 'print(1)');
  expect(loaded.join()).toMatch(/^python3.11.wasm,stdlib[^,]*,dist-packages[^,]*$/);
  await run(sandbox, 'import json');
  expect(loaded.join()).toContain('json');
  expect(loaded.join()).not.toContain('asyncio');
});

test("root's edit to the standard library counts", async () => {
  await using sandbox = await Sandbox.create({ programs, user: 'root' });
  const script = `echo ADDED=5 >>/usr/lib/python3.11/json/__init__.py; python3 -c 'import json; print(json.ADDED)'`;
  expect((await sandbox.exec(script)).stdout).toBe('5\n');
});

test('threads that race give the same output in each deterministic run', async () => {
  const race = `import sys, threading
sys.setswitchinterval(1e-5)
seen = []
threads = [threading.Thread(target=lambda n=n: [seen.append(n) for _ in range(20000)]) for n in "abc"]
for action in threading.Thread.start, threading.Thread.join: [*map(action, threads)]
print([at for at in range(1, len(seen)) if seen[at] != seen[at - 1]])`;
  const [first, second] = await Promise.all([1, 2].map(async () => run(await create({ deterministic: true }), race)));
  expect(JSON.parse(first.stdout).length).toBeGreaterThan(2);
  expect(second).toEqual(first);
});

test('limits hold, inside C loops too', async () => {
  const sandbox = await create({ limits: { memoryBytes: 64 << 20 } });
  expect((await run(sandbox, 'x = []\nwhile True: x.append(bytes(99999))')).stderr).toMatch(
    /MemoryError\nhermitsh: the limit memoryBytes .*\n$/,
  );
  for (const stdin of ['while True: pass', 'sum(iter(int, 1))', '9 ** 9 ** 8']) {
    expect(await failureOf(sandbox.exec('python3', { stdin, timeoutMs: 300 }))).toMatchObject({ code: 'TIMEOUT' });
  }
  expect((await run(sandbox, 'print(1)')).stdout).toBe('1\n');
});

test('a deterministic sandbox repeats its hashes, random numbers and time', async () => {
  const source = `import os; links = os.stat("/usr/lib/python3.11/xml").st_nlink
import random, time, uuid, xml.dom; time.sleep(3600); print(links, hash("a"), random.random(), uuid.uuid4(), time.time_ns())`;
  // A package of its own, so that the first run loads all that the second finds loaded.
  const unloaded = { python: { ...python } };
  const runWith = async (seed) => run(await create({ programs: unloaded, deterministic: { seed } }), source);
  const [first, again, other] = [await runWith(1), await runWith(1), await runWith(2)];
  expect(first).toMatchObject({ stderr: '', exitCode: 0 });
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});

test('the REPL edits lines, completes and survives Ctrl-C', async () => {
  const sandbox = await create();
  const terminal = new Terminal({ cols: 80, rows: 50, allowProposedApi: true });
  await sandbox.startShell({ terminal });
  const screen = () =>
    Array.from({ length: 50 }, (_, row) => terminal.buffer.active.getLine(row)?.translateToString(true)).join('\n');
  for (const [keys, shown] of [
    ['python3 -q\r', /^>>>\s*$/m],
    ['answer = 6 * 7\ransw\t\r', /^42\n>>>/m],
    ['\x1b[A + 1\r', /^43\n>>>/m],
    ['print("spin" * 2); any(False for _ in iter(int, 1))\r', /^spinspin$/m],
    ['\x03', /^KeyboardInterrupt\n>>>/m],
    ['-answer\r', /^-42\n>>>/m],
    ['\x04', /\$\s*$/],
    ['sqlite3\r', /^sqlite>/m],
    ['select 5 * 6\x7f5;\r', /^25\nsqlite>/m],
  ] as const) {
    terminal.input(keys);
    await expect.poll(screen, { timeout: 30_000 }).toMatch(shown);
  }
});

describe('the network', () => {
  async function serve(sandbox: Sandbox, ...args: string[]) {
    const opened = new Promise<number>((resolve) => sandbox.onPortOpen(resolve));
    await sandbox.spawn('python3', args);
    return opened;
  }

  test('http.server opens a port, and an idle client delays no other', async () => {
    const sandbox = await create({ files: { 'a.html': '<p>é' } });
    expect(await serve(sandbox, '-m', 'http.server')).toBe(8000);
    const response = await sandbox.fetch(8000, '/a.html');
    expect([response.headers.get('content-type'), await response.text()]).toEqual(['text/html', '<p>é']);
    expect((await sandbox.fetch(8000, '/nope')).status).toBe(404);
    const client = `import socket, urllib.request
idle = socket.create_connection(("localhost", 8000))
print(urllib.request.urlopen("http://localhost:8000/a.html").read().decode())`;
    expect(await run(sandbox, client)).toEqual({ stdout: '<p>é\n', stderr: '', exitCode: 0 });
  });

  test('a threading server keeps its state between requests', async () => {
    const sandbox = await create();
    const server = `from http.server import *
seen = []
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        seen.append(self.path); self.send_response(200); self.end_headers(); self.wfile.write("".join(seen).encode())
ThreadingHTTPServer(("", 9000), Handler).serve_forever()`;
    const port = await serve(sandbox, '-c', server);
    await (await sandbox.fetch(port, '/a')).text();
    expect(await (await sandbox.fetch(port, '/b')).text()).toBe('/a/b');
  });

  test('urllib and http.client reach what is allowed, and nothing else', async () => {
    const fetched: string[] = [];
    const fetch = async (url, init) => {
      fetched.push(url);
      if (url.endsWith('/away')) return Response.redirect('https://other.test/');
      return new Response(`${init.method} ${await new Response(init.body).text()}`);
    };
    const sandbox = await create({ network: { allow: ['https://api.test/v1', 'http://plain.test:81'], fetch } });
    const { stdout, stderr } = await run(
      sandbox,
      `import http.client, urllib.error
from urllib.request import urlopen
print(urlopen("https://api.test/v1/a?b", b"GET /data", timeout=30).read(), urlopen("http://plain.test:81/").read())
connection = http.client.HTTPSConnection("api.test")
for path in "/v1/1", "/v1/2":
    connection.request("PUT", path, iter([b"in ", b"chunks"])); print(connection.getresponse().read())
try: urlopen("https://api.test/v1/away")
except urllib.error.URLError as error: print(error)`,
    );
    expect(stderr).toBe('');
    expect(stdout).toMatch(/^b'POST GET \/data' b'GET '\n(b'PUT in chunks'\n){2}<urlopen error .*network.allow/);
    expect(fetched.join(' ').replaceAll('https://api.test/v1', '')).toBe('/a?b http://plain.test:81/ /1 /2 /away');
  });

  test('with no network, a closed port refuses the connection', () =>
    expectSameAsLinux(
      `python3 -c 'import socket, urllib.request as r
s = socket.socket(); s.bind(("127.0.0.1", 0)); r.urlopen(f"http://127.0.0.1:{s.getsockname()[1]}")' 2>&1 | tail -n1`,
      { programs },
    ));
});
