import python from '@hermitsh/python';
import { strToU8, zipSync } from 'fflate';
import { Sandbox } from 'hermitsh';
import { expect, test, vi } from 'vitest';
import { expectSameAsLinux } from '../support/oracle.ts';

vi.setConfig({ testTimeout: 300_000 });
const programs = { python };
const run = (sandbox: Sandbox, script: string) => sandbox.exec(script, { timeoutMs: 280_000 });

const WHEEL = zipSync(
  Object.fromEntries(
    Object.entries({
      'hello.py': 'def main(): print("hello")',
      'hello-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: hello\nVersion: 1\n',
      'hello-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n',
      'hello-1.dist-info/entry_points.txt': '[console_scripts]\nhello = hello:main\n',
      'hello-1.dist-info/RECORD': '',
      'hello-1.dist-info/padding': 'x'.repeat(600_000),
    }).map(([name, text]) => [name, strToU8(text)]),
  ),
  { level: 0 },
);
const index = {
  allow: ['https://index.test/simple', 'https://files.test'],
  fetch: (url: string) =>
    url.endsWith('.whl')
      ? new Response(WHEEL, { headers: { 'content-length': String(WHEEL.length) } })
      : new Response('<a href="https://files.test/hello-1-py3-none-any.whl">1</a>', {
          headers: { 'content-type': 'text/html' },
        }),
};

test('an environment installs a wheel from an allowed index', async () => {
  await using sandbox = await Sandbox.create({ programs, network: index });
  const script = 'python3 -m venv v && . v/bin/activate && pip install -i https://index.test/simple hello && hello';
  expect(await run(sandbox, `export PIP_DISABLE_PIP_VERSION_CHECK=1; ${script}`)).toMatchObject({
    stdout: expect.stringMatching(/Successfully installed hello-1\nhello\n$/),
    stderr: '',
  });
  expect((await run(sandbox, 'v/bin/pip install numpy')).stderr).toContain('@hermitsh/python-data');
});

test('pip builds pure Python for the user, and says why it can do no more', async () => {
  const setup = (rest: string) => `from setuptools import *\nsetup(name="a", version="1", ${rest})`;
  const files = {
    'pure/setup.py': setup('py_modules=["a"]'),
    'pure/a.py': 'print("a")',
    'c/setup.py': setup('ext_modules=[Extension("c", ["c.c"])]'),
    'c/c.c': '',
  };
  await using sandbox = await Sandbox.create({ programs, files });
  expect((await run(sandbox, 'pip install -q ./pure requests && python3 -c "import a"')).stdout).toBe('a\n');
  expect((await run(sandbox, 'pip install ./c')).stderr).toContain('needs a C compiler');
  expect((await run(sandbox, 'pip install pandas')).stderr).toContain('@hermitsh/python-data');
  expect((await run(sandbox, 'pip install --retries 1 flask')).stderr).toContain('network.allow');
});

test('requests keeps one connection, on which each request is checked', async () => {
  await using sandbox = await Sandbox.create({
    programs,
    network: { allow: ['https://api.test/v1'], fetch: (url) => new Response(url) },
  });
  const { stdout, stderr } = await run(
    sandbox,
    `mkdir certifi; : >certifi/cacert.pem; python3 -c '
import os, requests
session = requests.Session()
session.verify = os.path.abspath("certifi/cacert.pem")
for path in "v1/a", "v1/b", "v2":
    response = session.get("https://api.test/" + path)
    print(response.text if response.ok else response.reason, response.raw._pool.num_connections)'`,
  );
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^https:\/\/api.test\/v1\/a 1\nhttps:\/\/api.test\/v1\/b 1\nForbidden.*network.allow.* 1\n$/),
    '',
  ]);
});

test.each(
  Object.entries({
    pytest: `echo 'def test_a(): assert [1] == [2]' >test_a.py; pytest -q -p no:cacheprovider | grep -E '^(E|FAILED)'`,
    yq: `printf 'a: [1, é]\\nb: {c: yes}\\n' >f; yq -c . f; yq -y '.a[0] += 1' f`,
    'ssl and hashlib': `python3 -c '
import hashlib, ssl
print(ssl.create_default_context().check_hostname, issubclass(ssl.SSLError, OSError), hashlib.new("sm3").hexdigest())
print(hashlib.scrypt(b"a", salt=b"b", n=16, r=1, p=1).hex(), hashlib.pbkdf2_hmac("sha256", b"a", b"b", 999).hex())'`,
    curses: `TERM=vt100 python3 -c 'import curses as c, curses.panel; c.setupterm(); print(c.tparm(c.tigetstr("cup"), 1, 2))'`,
  }),
)('%s is as on Debian', (_, script) => expectSameAsLinux(script, { programs }));

test('a live snapshot keeps a descriptor that is on its way, and the authority that a process has loaded', async () => {
  const source = `import os, socket, ssl, time, urllib.request
context = ssl.create_default_context()
(a, b), (r, w) = socket.socketpair(), os.pipe()
os.write(w, b"piped"); socket.send_fds(a, [b"x"], [r]); os.close(r)
open("ready", "w")
while not os.path.exists("go"): time.sleep(0.05)
print(os.read(socket.recv_fds(b, 1, 1)[1][0], 9), urllib.request.urlopen("https://api.test", context=context).read())`;
  const options = { programs, network: { allow: ['https://api.test'], fetch: () => new Response('fetched') } };
  await using sandbox = await Sandbox.create({ ...options, files: { 'a.py': source } });
  await run(sandbox, '(python3 a.py; touch done) &>out & until [ -e ready -o -e done ]; do sleep 0.05; done');
  await using resumed = await Sandbox.create({ ...options, snapshot: await sandbox.snapshot({ live: true }) });
  const { stdout } = await run(resumed, 'touch go; until [ -e done ]; do sleep 0.05; done; cat out');
  expect(stdout).toBe("b'piped' b'fetched'\n");
});
