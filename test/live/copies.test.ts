import fs, { readFileSync, rmSync } from 'node:fs';
import python from '@hermitsh/python';
import sqlite from '@hermitsh/sqlite';
import type { SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, test } from 'vitest';
import { folder, output } from '../mounts/support.ts';
import { onLinux } from '../support/oracle.ts';
import { buildProbe } from '../support/probes.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';
import { wasiC } from '../wasi/build.ts';
import { COPIES, kept, say, screen, textOf, until, untilAsleep } from './support.ts';

let probe: SandboxOptions;
beforeAll(async () => {
  probe = await buildProbe(new URL('held-state.c', import.meta.url));
});

inBothModes((create) => {
  describe.each(Object.entries(COPIES))('a %s', (how, copyOf) => {
    test('has every kind of kernel object as Linux would have kept it', async () => {
      const sandbox = await create(probe);
      const started = await sandbox.spawn('held-state');
      expect(await (await started.stdout()).next()).toBe('ready');
      // A copy of a copy, too.
      const copy = await copyOf(await copyOf(sandbox, create, probe), create, probe);
      const attached = await copy.attach(await started.id());
      await (await attached.stdin()).write('\n');
      expect(`ready\n${await textOf(attached.stdout())}`).toBe(onLinux({ script: 'held-state', stdin: '\n' }).stdout);
      expect(await attached.wait()).toEqual({ exitCode: 0, errorMessage: null });
      expect(copy.lostProcesses).toEqual([]);
    });

    test('has the sessions, with their jobs and pids', async () => {
      const sandbox = await create();
      const session = await sandbox.session('a', { user: 'root' });
      await session.exec('cd /usr/share/zoneinfo/Europe; x=1; f() { echo "f$x"; }; exec 5<Paris; sleep 999 &');
      await untilAsleep(sandbox, 'sleep');
      const processes = await sandbox.processes();
      expect(processes).toMatchObject([
        { ppid: 1, cwd: '/usr/share/zoneinfo/Europe', state: 'sleeping' },
        { ppid: processes[0].pid, argv: ['sleep', '999'] },
      ]);
      const copy = await copyOf(sandbox, create);
      expect(await copy.processes()).toEqual(processes);
      const again = await copy.session('a');
      expect(again.cwd).toBe('/usr/share/zoneinfo/Europe');
      const { stdout } = await again.exec('f; whoami; head -c4 <&5; ls Rome; kill %1; wait %1; echo $?');
      expect(stdout).toBe('f1\nroot\nTZifRome\n143\n');
      if (copy !== sandbox) expect((await session.exec('jobs -r')).stdout).toMatch('sleep 999');
    });

    test("goes on with a session's command, and runs the next one after it", async () => {
      const sandbox = await create();
      const session = await sandbox.session('a');
      void session.exec('mkfifo go; cat go; x=done; cd /tmp').catch(() => {});
      await untilAsleep(sandbox, 'cat');
      const copy = await copyOf(sandbox, create);
      const next = (await copy.session('a')).exec('echo $x');
      await copy.exec('echo earlier > go');
      expect(await next).toMatchObject({ stdout: 'earlier\ndone\n', cwd: '/tmp' });
    });

    test('stops that command for a next one that runs out of time', async () => {
      const sandbox = await create();
      void (await sandbox.session('a')).exec('x=1; sleep 999').catch(() => {});
      await untilAsleep(sandbox, 'sleep');
      const session = await (await copyOf(sandbox, create)).session('a');
      expect(await failureOf(session.exec('x=2', { timeoutMs: 50 }))).toMatchObject({ code: 'TIMEOUT' });
      expect((await session.exec('echo $x')).stdout).toBe('1\n');
    });

    test('goes on computing, sleeping and hashing, and gives an exec to attach', async () => {
      const sandbox = await create();
      const script = `{ seq 900000; sleep 0.3; for ((i = 0; i < 100000; i++)); do ((sum += i)); done; echo $sum; } | sha256sum; exit 3`;
      const original = sandbox.exec(script).catch(() => undefined);
      await untilAsleep(sandbox, 'sleep');
      const [{ pid }] = await sandbox.processes();
      const attached = await (await copyOf(sandbox, create)).attach(pid);
      const { stdout, exitCode } = onLinux({ script });
      expect([await textOf(attached.stdout()), (await attached.wait()).exitCode]).toEqual([stdout, exitCode]);
      if (how !== 'restore') expect(await original).toMatchObject({ stdout, exitCode });
    });

    test('has a large heap, and a hash of a large file', async () => {
      const sandbox = await create();
      const script = 'x=$(seq 2000000); truncate -s 300M zeros; sha256sum zeros; read; cksum <<< "$x"';
      const started = await sandbox.spawn('bash', ['-c', `{ ${script}; } > result; cat result`]);
      await until(async () => (await sandbox.processes()).some(({ argv }) => argv[0] === 'sha256sum'));
      const attached = await (await copyOf(sandbox, create)).attach(await started.id());
      await (await attached.stdin()).close();
      expect(await textOf(attached.stdout())).toBe(onLinux({ script }).stdout);
    });

    test('loses what reaches outside', async () => {
      const reached = new Set();
      const hang = (what) => new Promise<never>(() => reached.add(what));
      const options = {
        commands: { outside: () => hang('command') },
        network: { allow: ['https://example.test/'], fetch: () => hang('fetch') },
      };
      const sandbox = await create(options);
      const script = `(outside; echo $? > command) & (curl -s https://example.test/; echo $? > request) &
        cat 2> input; wait; cat command request input`;
      void sandbox.exec(script, { stdin: new ReadableStream() }).catch(() => {});
      await until(() => reached.size === 2);
      await untilAsleep(sandbox, 'cat');
      const [{ pid }] = await sandbox.processes();
      const attached = await (await copyOf(sandbox, create, options)).attach(pid);
      expect(await textOf(attached.stdout())).toBe('129\n56\ncat: -: Input/output error\n');
    });

    test('has a plain WASI program', async () => {
      const options = { programs: { named: await wasiC('../live/counter.c') } };
      const sandbox = await create({ ...options, files: { file: options.programs.named } });
      const started = await sandbox.spawn('bash', ['-c', 'chmod +x file; ./file | named']);
      await (await started.stdin()).write('a\nb\n');
      const lines = await started.stdout();
      expect([await lines.next(), await lines.next()]).toEqual(['1 1 a', '2 2 b']);
      const attached = await (await copyOf(sandbox, create, options)).attach(await started.id());
      const stdin = await attached.stdin();
      await stdin.write('c\n').then(stdin.close);
      expect(await textOf(attached.stdout())).toBe('3 3 c\n');
    });

    test('draws the prompt and an editor again', async () => {
      const sandbox = await create();
      const first = screen();
      await sandbox.startShell({ terminal: first.terminal });
      first.terminal.input('x=kept; echo before\r');
      await first.shows(/^before\n.*\$$/m);
      first.terminal.input('echo $');
      await first.shows(/echo \$$/);
      const copy = await copyOf(sandbox, create);
      const second = screen();
      await copy.attachShell({ terminal: second.terminal });
      await second.shows(/^before\n.*\$ echo \$$/m);
      second.terminal.input('x; seq 30000; nano notes\r');
      await second.shows(/GNU nano/);
      second.terminal.input('unsaved');
      await second.shows(/^unsaved/m);
      const last = await copyOf(copy, create);
      const third = screen(100, 30);
      await last.attachShell({ terminal: third.terminal });
      await third.shows(/^unsaved\n{27}.*Help/m);
      third.terminal.input('\x18y\r');
      await third.shows(/^30000\n.*\$$/m);
      last.shellExec('cat notes; echo $x');
      await third.shows(/^unsaved\nkept$/m);
      expect(await failureOf(last.attachShell())).toMatchObject({ code: 'NO_SHELL' });
    });

    test.each([false, true])('opens mounted files again, with writable: %s', async (writable) => {
      const root = folder({ 'd/read': `${'x'.repeat(300_000)}tail\n`, 'd/lost': 'y'.repeat(300_000), log: 'one\n' });
      const options = { mounts: { '/m': { fs, root, writable } } };
      const sandbox = await create(options);
      await (await sandbox.session('a')).exec('cd /m/d; exec 3<read 4>>../log 5<lost; head -c300000 <&3; echo two >&4');
      rmSync(`${root}/d/lost`);
      const copy = await copyOf(sandbox, create, options);
      const result = await (await copy.session('a')).exec('cat <&3; echo three >&4; ls; cat ../log; cat <&5');
      expect(result.stdout).toBe('tail\nread\none\ntwo\nthree\n');
      expect(result.stderr).toMatch('Stale file handle');
      const onHost = !writable ? 'one\n' : how === 'fork' ? 'one\ntwo\n' : 'one\ntwo\nthree\n';
      expect(readFileSync(`${root}/log`, 'utf8')).toBe(onHost);
    });
  });

  test('a fork serves requests and commits a transaction, apart from its parent', async () => {
    const sandbox = await create({ programs: { python, sqlite }, files: { page: 'first' } });
    const session = await sandbox.session('a');
    await session.exec(`python3 -m http.server 8000 2> /dev/null &
      coproc sqlite3 db
      ask() { echo "$1; select 'done';" >&\${COPROC[1]}; while read -ru \${COPROC[0]} line && [ "$line" != done ]; do echo $line; done; }
      ask 'create table t(x); begin; insert into t values (1)'
      until curl -s localhost:8000/page; do sleep 0.1; done`);
    for (const copy of [
      await COPIES.fork(sandbox),
      await COPIES.snapshot(sandbox, create, { programs: { python, sqlite } }),
    ]) {
      await copy.fs.writeFile('page', 'second');
      expect(await (await copy.fetch(8000, '/page')).text()).toBe('second');
      expect(await output(copy, 'sqlite3 db "insert into t values (9)"')).toMatch('database is locked');
      await (await copy.session('a')).exec("ask 'insert into t values (2); commit'");
      expect(await output(copy, 'sqlite3 db "select * from t"')).toBe('1\n2\n');
    }
    expect(await (await sandbox.fetch(8000, '/page')).text()).toBe('first');
    expect((await session.exec("ask 'rollback; select count(*) from t'")).stdout).toBe('0\n');
  });

  test('a live fork takes other commands, files and limits, and has its own randomness', async () => {
    const sandbox = await create();
    const session = await sandbox.session('a');
    await session.exec('cd /usr/bin; exec 3</dev/urandom 4</etc/passwd; x=1');
    const commands = { stub: () => 7 };
    const copy = kept(await sandbox.fork({ live: true, commands, files: { '/tmp/new': 'new' } }));
    const again = await copy.session('a');
    expect((await again.exec('./stub; echo $? $x; cat /tmp/new; head -c4 <&4')).stdout).toBe('7 1\nnewroot');
    const draw = 'head -c16 <&3 | xxd -p';
    expect((await again.exec(draw)).stdout).not.toBe((await session.exec(draw)).stdout);
    await session.exec('sleep 99 & sleep 99 &');
    for (const limits of [{ processes: 2 }, { memoryBytes: 100_000 }])
      expect(await failureOf(sandbox.fork({ live: true, limits }))).toMatchObject({
        code: 'LIMIT',
        message: expect.stringContaining(Object.keys(limits)[0]),
      });
  });

  test("a snapshot that has a writable mount's files says how to take one that can be mounted", async () => {
    const options = { mounts: { '/m': { fs, root: folder({ file: 'host\n' }), writable: true } } };
    const snapshot = await (await create(options)).snapshot({ live: true });
    expect(await failureOf(create({ ...options, snapshot }))).toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining("{ mounts: 'changes' }"),
    });
  });

  test('a live fork whose processes do not fit is refused, and its parent goes on', async () => {
    const sandbox = await create();
    await say(sandbox, 'x=1; sleep 999 & sleep 999 &');
    expect(await failureOf(sandbox.fork({ live: true, limits: { processes: 2 } }))).toMatchObject({ code: 'LIMIT' });
    expect(await say(sandbox, 'echo $x; jobs -p | wc -l')).toBe('1\n2\n');
  });

  test("a restore gives a session's object its shell back, and frees the names of later ones", async () => {
    const sandbox = await create();
    const session = await sandbox.session('a');
    await session.exec('x=1');
    const checkpoint = await sandbox.checkpoint();
    for (let round = 0; round < 3; round++) {
      const later = await sandbox.session('later');
      expect((await later.exec('echo "$y"; y=1')).stdout).toBe('\n');
      const calls = [session.exec('x=2; cd /; sleep 99'), session.exec('x=3')].map(failureOf);
      await untilAsleep(sandbox, 'sleep');
      const restores = [sandbox.restore(checkpoint), round > 0 && sandbox.restore(checkpoint)];
      const during = session.exec('echo $x');
      expect(await Promise.all(calls)).toMatchObject([{ code: 'ABORTED' }, { code: 'ABORTED' }]);
      expect(await during).toMatchObject({ stdout: '1\n', cwd: '/home/user' });
      await Promise.all(restores);
      expect([await sandbox.session('a'), later.closed]).toEqual([session, true]);
    }
  });

  test('bad input is refused by name', async () => {
    const sandbox = await create();
    const messages = [
      sandbox.attach(100),
      sandbox.attach('x'),
      sandbox.attachShell({ cwd: '/' } as never),
      sandbox.fork({ live: 1 } as never),
      sandbox.snapshot({ live: 'yes' } as never),
      create({ live: true }),
    ].map(async (call) => (await failureOf(call)).message);
    expect(await Promise.all(messages)).toEqual(
      [
        '100 is no process',
        'the pid must be',
        'no option cwd',
        'live of fork',
        'live of snapshot',
        'needs a store',
      ].map((part) => expect.stringContaining(part)),
    );
  });
});
