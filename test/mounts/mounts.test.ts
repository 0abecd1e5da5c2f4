import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import promises from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { memfs, Volume } from 'memfs';
import { afterAll, describe, expect, test } from 'vitest';
import { startEngine } from '../support/engines.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';

const scratch = fs.mkdtempSync(join(tmpdir(), 'mounts-'));
afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

function folder(files = {}) {
  const root = fs.mkdtempSync(join(scratch, 'root-'));
  fs.chmodSync(root, 0o755);
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
  return root;
}

const FILES = { a: 'one\n', 'd/b': 'two\n', 'd/e/c': 'three\n' };
const DESCRIBE = `find . -mindepth 1 -printf '%p %y %m %l\\n' | LC_ALL=C sort; find . -type f -exec cksum {} + | LC_ALL=C sort`;
const native = (root, script) =>
  spawnSync('bash', ['-c', `umask 022; ${script}`], { cwd: root, encoding: 'utf8' }).stdout;
const mounted = (root, writable = false, options = {}) =>
  Sandbox.create({ mounts: { '/m': { fs, root, writable } }, cwd: '/m', ...options });
const output = async (sandbox, script) => {
  const { stdout, stderr } = await sandbox.exec(script);
  return stdout + stderr;
};

/** memfs with a record of the calls made, and a way to refuse them. */
function watched(json) {
  const { fs: real, vol } = memfs(json);
  const state = { vol, calls: [], refuse: () => false };
  const wrap =
    (name) =>
    async (...args) => {
      state.calls.push(`${name} ${args[0]}`);
      if (state.refuse(name, args)) throw Object.assign(new Error('no room'), { code: 'ENOSPC' });
      return real.promises[name](...args);
    };
  const names = 'lstat realpath readdir readlink readFile open mkdir rmdir unlink rename symlink chmod utimes'.split(
    ' ',
  );
  return Object.assign(state, { fs: Object.fromEntries(names.map((name) => [name, wrap(name)])) });
}

describe('reading', () => {
  test.each([
    ['node:fs', () => ({ fs, root: folder(FILES) })],
    ['node:fs/promises', () => ({ fs: promises, root: folder(FILES) })],
    ['a memfs volume', () => ({ fs: Volume.fromJSON(FILES, '/') })],
    ["memfs's fs", () => ({ fs: memfs(FILES, '/in').fs, root: '/in' })],
  ])('%s can be read and written', async (_, make) => {
    const mount = { ...make(), writable: true };
    await using sandbox = await Sandbox.create({ mounts: { '/m': mount }, cwd: '/m' });
    expect(await output(sandbox, 'grep -r t .; stat -c "%U %s" a')).toBe('./d/b:two\n./d/e/c:three\nuser 4\n');
    expect(await output(sandbox, 'echo more >> a; mv d é; ln -s a l; sed -i s/two/2/ é/b; rm -r é/e')).toBe('');
    await using second = await Sandbox.create({ mounts: { '/m': mount }, cwd: '/m' });
    expect(await output(second, 'ls . é; cat l é/b')).toBe('.:\na\nl\né\n\né:\nb\none\nmore\n2\n');
  });

  test('only what is used is read, and many files are read in batches', async () => {
    const many = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`/many/${at}`, `${at}\n`]));
    const host = watched({ '/a': 'one\n', '/b': '', ...many });
    await using sandbox = await Sandbox.create({ mounts: { '/m': { fs: host.fs } }, deterministic: true });
    expect(host.calls).toHaveLength(2);
    await sandbox.exec('cat /m/a');
    expect(host.calls.filter((call) => call.startsWith('read'))).toEqual(['readdir /', 'readFile /a']);
    expect(await output(sandbox, 'cat /m/many/* | wc -l')).toBe('500\n');
    expect(host.calls.filter((call) => call === 'realpath /many/').length).toBeLessThan(20);
  });

  test('folders that are listed ahead take no part of what a script changes meanwhile', async () => {
    const root = folder(
      Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`d${100 + (at >> 1)}/${at}`, `${at}`])),
    );
    await using sandbox = await mounted(root);
    const script = `for at in {100..399}; do cat d$at/*; next=d$((at + 20))
      case $at in *[01]) rm -r $next;; *2) mv $next moved$at;; *3) echo new >$next/new;; esac; done 2>&1; ${DESCRIBE}`;
    expect(await output(sandbox, script)).toBe(native(root, `export LANG=C.UTF-8; ${script}`));
  });

  test('a tree and a file larger than fsBytes can be read', async () => {
    const root = folder();
    execFileSync('bash', ['-c', 'seq 900000 > big; split -l 20000 big part-; : > empty'], { cwd: root });
    await using sandbox = await mounted(root, false, { limits: { fsBytes: 100_000 } });
    const script = 'cksum *; tail -c 20 big; dd if=big bs=700000 skip=1 count=2 status=none | cksum; wc -c < big';
    expect(await output(sandbox, script)).toBe(native(root, script));
    expect(await output(sandbox, 'echo >> big')).toContain('No space left on device');
  });

  test('names that are not UTF-8 pass unchanged, and pipes on the host are not shown', async () => {
    const root = folder();
    native(root, `echo x > $'\\xff'; mkfifo pipe`);
    await using sandbox = await mounted(root, true);
    expect(await output(sandbox, `ls -b; cp $'\\xff' $'\\xfe'`)).toBe('\\377\n');
    expect(native(root, `cat $'\\xfe'`)).toBe('x\n');
  });

  test('bad options name the cause', async () => {
    const root = folder(FILES);
    const create = (mounts, options) => Sandbox.create({ mounts, ...options });
    await expect(create({ '/m': { fs, root: `${root}/no` } })).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await expect(create({ '/m': { fs, root: `${root}/a` } })).rejects.toThrow('is not a folder');
    await expect(create({ '/m': { fs } })).rejects.toThrow('needs the option root');
    await expect(create({ '/m': { root } })).rejects.toThrow('the option fs of the mount /m must be');
    await expect(create({ '/': { fs, root } })).rejects.toThrow('the system needs that folder');
    await expect(create({ '/m': { fs, root, writable: true } }, { files: { '/m/x': '' } })).rejects.toThrow('empty');
  });
});

describe('the root is never left', () => {
  test.each([false, true])('by links and dots, with writable: %s', async (writable) => {
    const outer = folder({ secret: 'secret\n', 'in/d/a': 'a\n' });
    native(outer, `ln -s ../secret in/up; ln -s "$PWD/secret" in/absolute; ln -s .. in/parent; ln -s d/a in/good`);
    await using sandbox = await mounted(join(outer, 'in'), writable);
    const read = await sandbox.exec('cat good up absolute parent/secret ../secret d/../../secret');
    expect(read.stdout).toBe('a\n');
    await sandbox.exec(`ln -s ${outer} made; mv d old; ln -s .. d; rm up; echo x > up`);
    await sandbox.exec('echo x > made/secret; echo x > d/secret; echo x > absolute; chmod 777 made/secret');
    expect(native(outer, 'ls; cat secret')).toBe('in\nsecret\nsecret\n');
  });

  test('when a link takes the place of a folder or file that was already listed', async () => {
    const outer = folder({ 'out/a': 'secret\n', 'in/d/a': 'a\n', 'in/f': 'f\n' });
    await using sandbox = await mounted(join(outer, 'in'), true, { deterministic: true });
    const run = await sandbox.spawn('bash', ['-c', 'ls . d > /dev/null; echo; read; cat d/a f; echo x > d/new']);
    const lines = await run.stdout();
    await lines.next();
    native(outer, 'rm -r in/d in/f; ln -s ../out in/d; ln -s ../out/a in/f');
    await (await run.stdin()).writeString('\n');
    await expect(run.wait()).rejects.toMatchObject({ code: 'WRITE_FAILED' });
    expect(await lines.next()).toBe(null);
    expect(fs.readdirSync(join(outer, 'out'))).toEqual(['a']);
  });
});

describe.each([true, false])('with workers: %s', (workers) => {
  const runtime = new Runtime({ workers });
  const name = fc.constantFrom('a', 'n', 'd', 'd/b', 'd/e', 'd/e/c', 'n/d', 'd/n');
  const step = fc
    .tuple(fc.nat(11), name, name)
    .map(([kind, a, b]) =>
      [
        `seq 60000 > ${a}`,
        `echo more >> ${a}`,
        `mkdir -p ${a}`,
        `mv -T ${a} ${b}`,
        `mv -T ${a} t && { mv -T ${b} ${a}; mv -T t ${b}; }`,
        `rm -r ${a}`,
        `ln -sT nowhere/${a} ${b}`,
        `truncate -s 3 ${a}`,
        `chmod 750 ${a}`,
        `sed -i s/o/0/ ${a}`,
        `cat ${a}; ls`,
        `mv -T ${a} "$ELSEWHERE" && mv -T "$ELSEWHERE" ${a}`,
      ].at(kind),
    );
  const rounds = fc.array(fc.tuple(fc.boolean(), fc.array(step, { minLength: 1, maxLength: 5 })), {
    minLength: 2,
    maxLength: 4,
  });

  test(
    'a writable mount ends as native bash leaves a folder, whichever side makes each change',
    async () => {
      const check = async (scripts) => {
        const [root, twin] = [folder(FILES), folder(FILES)];
        await using sandbox = await mounted(root, true, { runtime, env: { ELSEWHERE: '/tmp/x' } });
        for (const [onHost, steps] of scripts) {
          const natively = (where) => native(where, `ELSEWHERE=${where}.x; ${steps.join('\n')}`);
          natively(twin);
          if (onHost) natively(root);
          else await sandbox.exec(steps.join('\n'));
          expect(native(root, DESCRIBE)).toBe(native(twin, DESCRIBE));
        }
        expect(await output(sandbox, DESCRIBE)).toBe(native(twin, DESCRIBE));
      };
      await fc.assert(fc.asyncProperty(rounds, check), fuzzSettings(8));
    },
    FUZZ_TIMEOUT,
  );

  test(
    'any other mount does too, and the host is untouched',
    async () => {
      const check = async (scripts) => {
        const [root, twin] = [folder(FILES), folder(FILES)];
        const before = native(root, DESCRIBE);
        await using sandbox = await mounted(root, false, { runtime, env: { ELSEWHERE: '/tmp/x' } });
        const all = scripts.map(([, steps]) => steps.join('\n'));
        for (const script of all) await sandbox.exec(script);
        native(twin, `ELSEWHERE=${twin}.x; ${all.join('\n')}`);
        expect(await output(sandbox, DESCRIBE)).toBe(native(twin, DESCRIBE));
        expect(native(root, DESCRIBE)).toBe(before);
      };
      await fc.assert(fc.asyncProperty(rounds, check), fuzzSettings(8));
    },
    FUZZ_TIMEOUT,
  );

  test.each([false, true])('changes() lists the net effect, with writable: %s', async (writable) => {
    await using sandbox = await mounted(folder({ ...FILES, same: '', tool: '', 'old/x': '' }), writable, { runtime });
    await sandbox.exec('cat same; echo x >> a; rm d/b; mkdir n; touch n/new temp /tmp/out; chmod +x tool');
    await sandbox.exec('rm temp; mv old moved');
    expect((await sandbox.changes()).map(({ kind, path }) => `${kind} ${path}`)).toEqual([
      'modified /m/a',
      'deleted /m/d/b',
      'added /m/moved',
      'added /m/n',
      'added /m/n/new',
      'deleted /m/old',
      'modified /m/tool',
    ]);
  });
});

describe('when the host changes its files', () => {
  test("a later call sees that, and the sandbox's own changes win", async () => {
    const root = folder({ ...FILES, mine: 'host\n', removed: '', run: '#!/bin/sh\necho old\n' });
    fs.chmodSync(join(root, 'run'), 0o755);
    await using sandbox = await mounted(root);
    const session = await sandbox.session('s');
    await session.exec('grep -r . .; ./run; echo sandbox > mine; rm removed; touch d/e/kept');
    native(root, 'echo ONE > a; echo new > new; rm -r d; echo again | tee mine removed; sed -i s/old/fresh/ run');
    const { stdout } = await session.exec('cat a new mine; ./run; find . -type f');
    expect(stdout).toBe('ONE\nnew\nsandbox\nfresh\n./a\n./d/e/kept\n./mine\n./new\n./run\n');
  });

  test('a running program follows a growing file', async () => {
    const root = folder({ log: 'one\n' });
    await using sandbox = await mounted(root);
    const lines = await (await sandbox.spawn('tail', ['-f', '-s', '0.05', 'log'])).stdout();
    expect(await lines.next()).toBe('one');
    fs.appendFileSync(join(root, 'log'), 'two\n');
    expect(await lines.next()).toBe('two');
  });
});

describe('a writable mount', () => {
  test('has every kind of call on the host when it resolves, and frees the copy', async () => {
    const root = folder();
    await using sandbox = await mounted(root, true, { limits: { fsBytes: 1_000_000 } });
    const session = await sandbox.session('s');
    await sandbox.fs.writeFile('fs', '1');
    expect(fs.readdirSync(root)).toEqual(['fs']);
    await session.exec('exec 3> open; echo one >&3');
    await session.exec('ls; echo two >&3; chmod 4444 open; touch -d @86400 fs');
    expect(native(root, 'cat open; stat -c %a open; stat -c %Y fs')).toBe('one\ntwo\n444\n86400\n');
    for (const name of 'abcd') expect(await output(sandbox, `head -c 600000 /dev/zero > ${name}`)).toBe('');
    expect(await output(sandbox, 'ln a hard; rmdir /m')).toMatch(/Operation not permitted\n.*busy/);
  });

  test('reports what the host refuses, keeps it, and writes it with the next change', async () => {
    const host = watched({ '/a': 'one\n', '/d/b': '' });
    await using sandbox = await Sandbox.create({ mounts: { '/m': { fs: host.fs, writable: true } }, cwd: '/m' });
    host.refuse = (call) => ['open', 'rename'].includes(call);
    await expect(sandbox.exec('echo two >> a; echo done')).rejects.toMatchObject({
      code: 'WRITE_FAILED',
      message: 'cannot write /m/a: no room',
      result: { stdout: 'done\n' },
    });
    await expect(sandbox.exec('mv d e')).rejects.toThrow('cannot write /m/d: no room');
    expect(await output(sandbox, 'cat a; ls')).toBe('one\ntwo\na\nd\n');
    host.refuse = () => false;
    await sandbox.exec('touch a');
    expect(host.vol.toJSON()).toEqual({ '/a': 'one\ntwo\n', '/d/b': '' });
  });

  test('takes what git writes, in a form that native git accepts', async () => {
    const root = folder(FILES);
    native(
      root,
      'git init -q; git config user.name A; git config user.email a@example.com; git add .; git commit -qm one; git gc -q',
    );
    await using sandbox = await mounted(root, true);
    expect(await output(sandbox, 'git status -s; git mv d e; echo x >> a; git commit -qam two; git gc -q')).toBe('');
    expect(native(root, 'git fsck 2>&1; git status -s; git log --format=%s')).toBe('two\none\n');
  });

  test("a fork's writes are its own, and a snapshot needs no mount", async () => {
    const root = folder(FILES);
    await using sandbox = await mounted(root, true);
    await sandbox.exec('ls');
    await using fork = await sandbox.fork();
    await fork.exec('echo fork > a; rm d/b');
    await sandbox.exec('ln -s a link');
    expect(native(root, 'cat link d/b')).toBe('one\ntwo\n');
    await using copy = await Sandbox.create({ snapshot: await fork.snapshot() });
    expect(await output(copy, 'cd /m; cat link d/e/c; ls d')).toBe('fork\nthree\ne\n');
  });
});

test('the command line has --mount', () => {
  const [kept, written] = [folder(FILES), folder()];
  const run = (...args) => spawnSync(process.execPath, ['dist/cli.js', ...args], { encoding: 'utf8' });
  expect(run('--mount', `${kept}:/in`, '--mount', `${written}:/out:rw`, '-c', 'mv /in/a /out').status).toBe(0);
  expect([native(kept, 'cat a'), native(written, 'cat a')]).toEqual(['one\n', 'one\n']);
  expect(run('--mount', kept, '-c', ':')).toMatchObject({ status: 2, stderr: expect.stringContaining('HOST:GUEST') });
});

test("a browser's directory handle can be read and written", async () => {
  const browser = await startEngine('chromium', new URL('in-browser.ts', import.meta.url));
  try {
    const scripts = [
      'cat a; mkdir -p d/e; echo two >> a; echo "echo ran" > d/e/run; chmod +x d/e/run; touch gone',
      'mv d é; é/e/run; sed -i s/two/2/ a; rm gone',
      'ln -s a link',
    ];
    expect(await browser.call('runOnHandle', scripts)).toEqual({
      outputs: ['one\n', 'ran\n', 'SandboxError: cannot write /m/link: a directory handle cannot hold a symbolic link'],
      files: { a: 'one\n2\n', é: { e: { run: 'echo ran\n' } } },
    });
  } finally {
    await browser.close();
  }
}, 400_000);
