import * as fs from 'node:fs';
import { join } from 'node:path';
import sqlite from '@hermitsh/sqlite';
import { Sandbox } from 'hermitsh';
import { describe, expect, test, vi } from 'vitest';
import { FILES, folder, mounted, native, noRoom, output, watched } from './support.ts';

test('every kind of call is on the host when it resolves, and none counts against the files of the sandbox', async () => {
  const root = folder();
  await using sandbox = await mounted(root, true, { limits: { fsBytes: 1_000_000 } });
  const session = await sandbox.session('s');
  await sandbox.fs.writeFile('fs', '1');
  expect(fs.readdirSync(root)).toEqual(['fs']);
  await session.exec('exec 3> open; echo one >&3');
  await session.exec('ls; mv open moved; echo two >&3; chmod 4444 moved; touch -d @86400 fs');
  expect(native(root, 'cat moved; stat -c %a moved; stat -c %Y fs')).toBe('one\ntwo\n444\n86400\n');
  for (const name of 'abcd') expect(await output(sandbox, `head -c 600000 /dev/zero > ${name}`)).toBe('');
  expect(await output(sandbox, 'ln a hard; rmdir /m')).toMatch(/Operation not permitted\n.*busy/);
  expect(await output(sandbox, 'yes > endless')).toContain('the limit fsBytes');
});

test('open files, pipes and modes behave as on a native disk', async () => {
  const script = `exec 3> t 4< t; rm t; echo gone >&3; cat <&4
    exec 5<> rw; echo 0123456789 >&5; printf ab | dd of=rw bs=1 seek=3 conv=notrunc status=none; cat rw; truncate -s 5 rw; cat rw; echo
    for n in {1..300}; do echo $n >> log; echo $n > last; done; cksum log last
    mkdir p; mkfifo p/f; mv p q; echo through > q/f & cat q/f; rm q/f; rmdir q
    (umask 0; touch open; mkdir wide); mkdir -m 1750 sticky; echo x > closed; chmod 400 closed; stat -c '%a %n' open wide sticky closed
    set -C; echo x > log; mkdir wide; ls`;
  await using sandbox = await mounted(folder(), true);
  expect((await sandbox.exec(script)).stdout).toBe(native(folder(), script));
});

describe('when the host refuses a change', () => {
  test('the call names the path, its script changes nothing more, and the next call starts afresh', async () => {
    const root = folder(FILES);
    const host = watched(fs.promises, root);
    await using sandbox = await mounted(host.mount, true, { files: { '/tmp/only': 'copy\n' } });
    host.beforeChange = (call) => call === 'write' && Promise.reject(noRoom());
    await expect(sandbox.exec('echo "$(< /tmp/only)" >> a && rm /tmp/only; rm d/b; echo done')).rejects.toMatchObject({
      code: 'WRITE_FAILED',
      message: 'cannot write /m/a: no room',
      result: { stdout: 'done\n', stderr: expect.not.stringContaining('fsBytes') },
    });
    expect(await output(sandbox, 'cat a d/b /tmp/only')).toBe('one\ntwo\ncopy\n');
    await expect(sandbox.fs.appendFile('a', 'x')).rejects.toMatchObject({ code: 'WRITE_FAILED' });
    await sandbox.exec('rm d/b');
    expect(native(root, 'cat a; ls d')).toBe('one\ne\n');
  });

  test('a call that runs meanwhile does not let the script go on', async () => {
    const root = folder(FILES);
    const host = watched(fs.promises, root);
    await using sandbox = await mounted(host.mount, true);
    host.beforeChange = (call) => call === 'write' && Promise.reject(noRoom());
    const run = await sandbox.spawn('bash', ['-c', 'echo "$(< a)" > copy; stat copy; read; rm a']);
    await (await run.stdout()).next();
    await sandbox.fs.readdir('.').catch(() => {});
    await sandbox.fs.mkdir('other');
    await (await run.stdin()).writeString('\n');
    await expect(run.wait()).rejects.toMatchObject({ code: 'WRITE_FAILED' });
    expect(native(root, 'cat a; ls')).toBe('one\na\ncopy\nd\nother\n');
  });

  test('a file that is moved to another mount, or into a store, keeps one copy', async () => {
    const [from, to] = [folder(FILES), watched(fs.promises, folder())];
    const store = { load: () => [], replace() {}, append: () => Promise.reject(noRoom()) };
    const mounts = { '/from': { fs, root: from, writable: true }, '/to': { ...to.mount, writable: true } };
    const sandbox = await Sandbox.create({ mounts, store });
    store.replace = store.append;
    to.beforeChange = (call) => call === 'write' && Promise.reject(noRoom());
    for (const target of ['/to', '/tmp'])
      await expect(sandbox.exec(`mv /from/a ${target}`)).rejects.toMatchObject({ code: 'WRITE_FAILED' });
    expect(native(from, 'cat a')).toBe('one\n');
    await sandbox.dispose();
  });
});

describe('with a second writer', () => {
  test('appends from two sandboxes and the host all arrive', async () => {
    const root = folder();
    await using one = await mounted(root, true);
    await using two = await mounted(root, true);
    const script = (who) =>
      `exec 3>> log; for n in {1..200}; do echo ${who} $n >&3; echo ${who} again $n >> log; ((n % 20)) || sleep .002; done`;
    const timer = setInterval(() => fs.appendFileSync(join(root, 'log'), 'host\n'), 1);
    await Promise.all([one.exec(script('one')), two.exec(script('two'))]).finally(() => clearInterval(timer));
    expect(native(root, 'grep -vx host log | sort')).toBe(
      native(folder(), `${script('one')}; ${script('two')}; sort log`),
    );
  });

  test('a lock file that the host holds keeps the sandbox out', async () => {
    const root = folder();
    const host = watched(fs.promises, root);
    await using sandbox = await mounted(host.mount, true);
    host.beforeChange = (call) => call === 'open' && fs.writeFileSync(join(root, 'lock'), 'host');
    expect(await output(sandbox, 'set -C; echo sandbox > lock')).toContain('cannot overwrite existing file');
    expect(native(root, 'cat lock')).toBe('host');
  });

  test('writing in place to a file that the host has written fails with CONFLICT', async () => {
    const root = folder({ f: 'aaaaaaaa' });
    await using sandbox = await mounted(root, true);
    const session = await sandbox.session('s');
    await session.exec('exec 3<> f; printf 1 >&3; chmod 600 f; touch f; printf 2 >&3');
    native(root, 'printf H | dd of=f bs=1 seek=6 conv=notrunc');
    await expect(session.exec('printf 3 >&3')).rejects.toMatchObject({
      code: 'CONFLICT',
      message: expect.stringContaining('/m/f'),
    });
    expect(native(root, 'cat f')).toBe('12aaaaHa');
    expect(await output(session, 'exec 3<> f; printf 4 >&3; cat f')).toBe('42aaaaHa');
  });

  test.each(['delete', 'wal'])('SQLite clients never mix their pages, in the journal mode %s', async (mode) => {
    const root = folder();
    const rows = (who) =>
      `with recursive n(i) as (select 1 union all select i + 1 from n where i < 500) insert into t select '${who}' || i from n;`;
    native(root, `sqlite3 db 'pragma journal_mode = ${mode}; create table t(x primary key)'`);
    await using sandbox = await mounted(root, true, { programs: { sqlite } });
    const client = await sandbox.spawn('sqlite3', ['db']);
    const [input, lines] = [await client.stdin(), await client.stdout()];
    const ask = (sql) => input.writeString(`${sql} select count(*) from t;\n`).then(() => lines.next());
    expect(await ask(`${rows('a')} begin;`)).toBe('500');
    native(root, `sqlite3 db "${rows('host')}"`);
    await input.writeString(`${rows('b')} commit;\n`);
    await input.close();
    await expect(client.wait()).rejects.toMatchObject({ code: 'CONFLICT' });
    expect(native(root, `sqlite3 db 'pragma integrity_check; select count(*) from t'`)).toBe('ok\n1000\n');
  });

  test('SQLite clients that take turns both get their rows in', async () => {
    const root = folder();
    await using sandbox = await mounted(root, true, { programs: { sqlite } });
    const client = await sandbox.spawn('sqlite3', ['db', '-cmd', 'create table t(x)']);
    const [input, lines] = [await client.stdin(), await client.stdout()];
    for (const count of [1, 3, 5]) {
      await input.writeString("insert into t values ('in'); select count(*) from t;\n");
      expect(await lines.next()).toBe(String(count));
      native(root, `sqlite3 db "insert into t values ('out')"`);
    }
  });
});

describe('attributes', () => {
  test("times stay as they were first seen, so git's index and make's targets stay valid", async () => {
    const root = folder();
    await using sandbox = await mounted(root, true);
    const times = "find . -path ./.git -prune -o -type f -printf '%p %T@ %C@ %i\\n'";
    const first = await output(
      sandbox,
      `git init -q; for n in {1..40}; do echo $n > f$n; done; git add .; git commit -qm one; rm f*; git checkout -q .; ${times}`,
    );
    await using later = await mounted(root, true);
    for (const viewer of [sandbox, later])
      expect(await output(viewer, `${times}; git diff-files --name-only`)).toBe(first);
    const copies =
      'for ns in 123400000 123456789 999999999; do touch -d @1700000000.$ns /tmp/src; cp -p /tmp/src copy; [ /tmp/src -nt copy -o copy -nt /tmp/src ] && echo $ns; done';
    expect(
      await output(sandbox, `${copies}; touch /tmp/before; echo > after; [ after -nt /tmp/before ] || echo order`),
    ).toBe('');
  });

  test("a folder's special bits and times before 1970 are as native", async () => {
    const script =
      'chmod o-r shared; mkdir shared/sub; touch -d 1965-01-01 old; touch -d @-1.25 older; ln -s old link; touch -hd @86400 link';
    const [root, twin] = [folder(), folder()];
    for (const top of [root, twin]) native(top, 'mkdir -m 3775 shared');
    await using sandbox = await mounted(root, true);
    await sandbox.exec(script);
    native(twin, script);
    const show = 'stat -c %a shared shared/sub; stat -c %.6Y old older link';
    expect([native(root, show), await output(sandbox, show)]).toEqual([native(twin, show), native(twin, show)]);
    await sandbox.exec('mkdir plain; chmod g+s plain; chmod 6755 old');
    expect(native(root, 'stat -c %a plain old')).toBe('755\n755\n');
  });

  test('a deterministic sandbox sees only its own clock, and repeats', async () => {
    const run = async () => {
      await using sandbox = await mounted(folder(), true, { deterministic: true });
      await sandbox.exec(
        'mkdir d; seq 50000 > d/f; sleep 2; ln -s f d/l; chmod +x d/f; mv d e; git init -q; git add .',
      );
      return await output(sandbox, "stat -c '%y %z %i' e e/*; cksum .git/index; date +%N");
    };
    const first = await run();
    expect(first.match(/\d{4}-\d\d-\d\d/g)).toEqual(new Array(6).fill('2025-01-01'));
    expect(await run()).toBe(first);
  });
});

describe('what a busy process writes', () => {
  const BUSY = ['-c', 'echo result > out; echo kept > ~/note; while :; do :; done'];

  test('is saved with no call being made', async () => {
    const root = folder();
    const store = { load: () => [], replace() {}, append: vi.fn() };
    await using sandbox = await mounted(root, true, { store });
    await sandbox.spawn('bash', BUSY);
    const isStored = () => store.append.mock.calls.some(([record]) => Buffer.from(record).includes('kept'));
    await vi.waitUntil(() => isStored() && native(root, 'cat out') === 'result\n', { timeout: 60_000 });
  });

  test('is saved by dispose', async () => {
    const records = [];
    const store = {
      load: () => records,
      replace: (record) => void records.push(record),
      append: (record) => void records.push(record),
    };
    const sandbox = await Sandbox.create({ store });
    const run = await sandbox.spawn('bash', ['-c', 'sleep .01; echo kept > ~/note; echo ready; while :; do :; done']);
    await (await run.stdout()).next();
    await sandbox.dispose();
    await using again = await Sandbox.create({ store });
    expect(await output(again, 'cat note')).toBe('kept\n');
  });
});

test('native git accepts what git writes', async () => {
  const root = folder(FILES);
  native(root, 'git init -q; git add .; git commit -qm one; git gc -q');
  await using sandbox = await mounted(root, true);
  expect(await output(sandbox, 'git status -s; git mv d e; echo x >> a; git commit -qam two; git gc -q')).toBe('');
  expect(native(root, 'git fsck 2>&1; git status -s; git log --format=%s')).toBe('two\none\n');
});

test('a write that the host refuses only when the file is closed fails the call, or dispose', async () => {
  const open = async (...args) => {
    const file = await fs.promises.open(...args);
    const close = file.close.bind(file);
    return Object.assign(file, { close: () => close().then(() => Promise.reject(noRoom())) });
  };
  const sandbox = await mounted({ fs: { ...fs.promises, open }, root: folder(FILES) }, true);
  const failure = { code: 'WRITE_FAILED', message: expect.stringContaining('/m/new: no room') };
  await expect(sandbox.exec('echo text > new')).rejects.toMatchObject(failure);
  await (await sandbox.session('s')).exec('exec 3>> new; echo more >&3');
  await expect(sandbox.dispose()).rejects.toMatchObject(failure);
});
