import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import promises from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { memfs, Volume } from 'memfs';
import { describe, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { changesOf, DESCRIBE, FILES, folder, mounted, native, output, script, watched } from './support.ts';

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
    const many = Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [`/many/${at}`, `${at}\n`]));
    const host = watched(memfs({ '/a': 'one\n', '/b': '', ...many }).fs.promises);
    await using sandbox = await Sandbox.create({ mounts: { '/m': host.mount }, deterministic: true });
    expect(host.calls).toHaveLength(2);
    expect(await output(sandbox, 'cat /m/a /m/many/{1..10} | wc -l')).toBe('11\n');
    expect(host.calls.filter((call) => call.startsWith('lstat')).length).toBeLessThan(50);
    expect(await output(sandbox, 'cat /m/many/* | wc -l')).toBe('2000\n');
    expect(host.calls.filter((call) => call === 'realpath /many/').length).toBeLessThan(100);
  });

  test('listing costs nothing against the limits, and a tree larger than the cache keeps its inode numbers', async () => {
    const root = folder();
    native(root, 'for d in {1..4}; do mkdir $d; (cd $d; touch {1..9000}); done; mkdir -p z/deep; echo here > z/deep/f');
    await using sandbox = await mounted(root, false, { limits: { files: 10 } });
    const script =
      'cd z/deep; before=$(stat -c %i /m/1/1 .); find /m -type f -size -9 | wc -l; [[ $before == $(stat -c %i /m/1/1 .) ]] && cat ../deep/f';
    expect(await output(sandbox, script)).toBe('36001\nhere\n');
  });

  test('a member that cannot be examined leaves the rest of its folder readable', async () => {
    const root = folder(FILES);
    const lstat = (path) =>
      path.endsWith('/a') ? Promise.reject(Object.assign(new Error(), { code: 'EACCES' })) : promises.lstat(path);
    await using sandbox = await mounted({ fs: { ...promises, lstat }, root });
    expect(await output(sandbox, 'ls; cat d/b a')).toBe('a\nd\ntwo\ncat: a: Permission denied\n');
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
    expect(await output(sandbox, ': <> big')).toContain('No space left on device');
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
    await expect(create({ '/m': { fs: watched().mount.fs } })).rejects.toThrow('needs the option root');
    await expect(create({ '/m': { fs, root, exclude: '*' } })).rejects.toThrow('an array of globs');
    await expect(create({ '/usr': { fs, root } })).rejects.toThrow('the system needs that folder');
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
    const host = watched(promises, join(outer, 'in'));
    await using sandbox = await mounted(host.mount, true);
    host.beforeChange = (_call, path) =>
      path.endsWith('/now') && native(outer, 'rm -r in/d in/f; ln -s ../out in/d; ln -s ../out/a in/f');
    await expect(sandbox.exec('ls . d > /dev/null; mkdir now; echo x > d/new; cat d/a f')).rejects.toMatchObject({
      code: 'WRITE_FAILED',
      result: { stdout: '' },
    });
    expect(fs.readdirSync(join(outer, 'out'))).toEqual(['a']);
  });
});

describe.each([true, false])('with workers: %s', (workers) => {
  const runtime = new Runtime({ workers });
  const rounds = fc.array(fc.tuple(fc.boolean(), script), { minLength: 2, maxLength: 4 });

  test(
    'a writable mount ends as native bash leaves a folder, whichever side makes each change',
    async () => {
      const check = async (scripts) => {
        const [root, twin] = [folder(FILES), folder(FILES)];
        await using sandbox = await mounted(root, true, { runtime });
        for (const [onHost, steps] of scripts) {
          const expected = native(twin, steps);
          expect(onHost ? native(root, steps) : (await sandbox.exec(steps)).stdout).toBe(expected);
          expect(native(root, DESCRIBE)).toBe(native(twin, DESCRIBE));
        }
        expect(await output(sandbox, DESCRIBE)).toBe(native(twin, DESCRIBE));
      };
      await fc.assert(fc.asyncProperty(rounds, check), fuzzSettings(10));
    },
    FUZZ_TIMEOUT,
  );

  test(
    "a fork keeps the tree as it was, whatever its parent then does to the host's",
    async () => {
      const check = async (first, later, own, writable) => {
        const [root, twin] = [folder(FILES), folder(FILES)];
        await using parent = await mounted(root, writable, { runtime });
        await parent.exec(first);
        await using fork = await parent.fork();
        await parent.exec(later);
        await parent.apply();
        const host = native(root, DESCRIBE);
        await using grandchild = await fork.fork();
        await grandchild.exec(own);
        native(twin, first);
        expect(await output(fork, DESCRIBE)).toBe(native(twin, DESCRIBE));
        native(twin, own);
        expect(await output(grandchild, DESCRIBE)).toBe(native(twin, DESCRIBE));
        expect(native(root, DESCRIBE)).toBe(host);
      };
      await fc.assert(fc.asyncProperty(script, script, script, fc.boolean(), check), fuzzSettings(10));
    },
    FUZZ_TIMEOUT,
  );

  test.each([false, true])('changes() and onChange give the net effect, with writable: %s', async (writable) => {
    const files = { ...FILES, same: '', tool: '', 'old/x': '', 'lib/lost': '', 'lib/kept': '', 'back/x': '' };
    await using sandbox = await mounted(folder(files), writable, { runtime });
    const heard = [];
    sandbox.onChange((paths) => heard.push(...paths));
    await sandbox.exec('cat same; echo x >> a; rm d/b; mkdir n; touch n/new temp /tmp/out; chmod +x tool');
    expect([...new Set(heard)].sort()).toEqual(
      ['a', 'd/b', 'n', 'n/new', 'temp', 'tool'].map((path) => `/m/${path}`).concat('/tmp/out'),
    );
    await sandbox.exec('rm temp; mv old moved; rm -r lib; mkdir lib; echo x > lib/kept; mv back away; mv away back');
    expect(await changesOf(sandbox)).toEqual([
      'modified /m/a',
      'deleted /m/d/b',
      'modified /m/lib/kept',
      'deleted /m/lib/lost',
      'added /m/moved',
      'added /m/n',
      'added /m/n/new',
      'deleted /m/old',
      'modified /m/tool',
    ]);
  });
});

describe.each([false, true])('when the host changes its files, with writable: %s', (writable) => {
  test('a later call sees that, also of a file that is open, running or in use as a folder', async () => {
    const root = folder({ ...FILES, run: '#!/bin/sh\necho old\n' });
    fs.chmodSync(join(root, 'run'), 0o755);
    await using sandbox = await mounted(root, writable);
    const session = await sandbox.session('s');
    await session.exec('grep -r . .; ./run; exec 3< a 4>> d/b; cd d/e');
    native(root, 'echo ONE > a; echo TWO > d/b; rm -r d/e; mkdir d/e; echo new > d/e/new; sed -i s/old/new/ run');
    expect(await output(session, 'ls; cd /m; cat a d/b; echo more >&4; cat d/b; ./run')).toBe(
      'new\nONE\nTWO\nTWO\nmore\nnew\n',
    );
  });

  test('a running program follows a growing file', async () => {
    const root = folder({ log: 'one\n' });
    await using sandbox = await mounted(root, writable);
    const lines = await (await sandbox.spawn('tail', ['-f', '-s', '0.05', 'log'])).stdout();
    expect(await lines.next()).toBe('one');
    fs.appendFileSync(join(root, 'log'), 'two\n');
    expect(await lines.next()).toBe('two');
  });

  test.each([10, 900_000])('a reader keeps a file of %d lines that is replaced or removed', async (lines) => {
    const root = folder();
    native(root, `seq ${lines} | tee f g > h`);
    await using sandbox = await mounted(root, writable);
    const session = await sandbox.session('s');
    await session.exec('exec 3< f 4< g; read <&3');
    native(root, `seq 5 ${lines}5 > new; mv new f; rm g`);
    const script = 'cksum <&3; cksum < /dev/fd/4; { rm h; tr 1 A > h; } < h; cksum < h';
    expect(await output(session, script)).toBe(
      native(root, `seq 2 ${lines} | cksum; seq ${lines} | cksum; seq ${lines} | tr 1 A | cksum`),
    );
  });

  test('an append to a large file reads none of it', async () => {
    const root = folder();
    native(root, 'truncate -s 3G big');
    const host = watched(promises, root);
    await using sandbox = await mounted(host.mount, writable);
    await sandbox.exec('echo one >> big; echo two >> big');
    expect(host.calls.filter((call) => call.startsWith('read'))).toEqual([]);
    expect(await output(sandbox, 'stat -c %s big; tail -c 9 big')).toBe(`${3 * 2 ** 30 + 8}\n\0one\ntwo\n`);
    await sandbox.apply();
    expect(native(root, 'tail -c 9 big')).toBe('\0one\ntwo\n');
    expect(await output(sandbox, 'tail -c 9 big')).toBe('\0one\ntwo\n');
  });

  test('nothing stays open on the host', async () => {
    const host = watched(promises, folder({ big: 'x'.repeat(1_000_000), ...FILES }));
    const sandbox = await mounted(host.mount, writable);
    await sandbox.exec('cat big a; echo >> big; head -c 1 big');
    await sandbox.exec('true');
    expect(host.openFiles).toBe(0);
    await sandbox.exec('sleep 100 < big 3< a >> d/b 2>&1 & sleep .05');
    expect(host.openFiles).toBeGreaterThan(0);
    await sandbox.dispose();
    expect(host.openFiles).toBe(0);
  });
});

test('a mount that waits holds up only those whose roots overlap its own', async () => {
  const top = folder({ 'a/f': '', 'b/f': 'b\n' });
  const host = watched();
  const open = (root) => mounted({ fs: host.mount.fs, root: join(top, root) }, true);
  await using a = await open('a');
  await using b = await open('b');
  await using all = await open('.');
  const events = [];
  let held = Promise.resolve(0);
  host.beforeChange = async () => {
    await b.exec('cat f');
    held = all.exec('cat b/f').then(() => events.push('all'));
    await a.exec('true', { signal: AbortSignal.timeout(100) }).catch(() => events.push('a goes on'));
  };
  await a.exec('rm f');
  await held;
  expect(events).toEqual(['a goes on', 'all']);
});

test('the command line has --mount', () => {
  const [kept, written] = [folder(FILES), folder()];
  const run = (...args) => spawnSync(process.execPath, ['dist/cli.js', ...args], { encoding: 'utf8' });
  expect(run('--mount', `${kept}:/in`, '--mount', `${written}:/out:rw`, '-c', 'mv /in/a /out').status).toBe(0);
  expect([native(kept, 'cat a'), native(written, 'cat a')]).toEqual(['one\n', 'one\n']);
  expect(run('--mount', kept, '-c', ':')).toMatchObject({ status: 2, stderr: expect.stringContaining('HOST:GUEST') });
});
