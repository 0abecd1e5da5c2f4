import { expect, test } from 'vitest';
import { onLinux } from '../support/native.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';

inBothModes((create) => {
  const start = async (options = {}) => (await create(options)).session('main');

  test('state persists, and the outputs add up to those of one native script', async () => {
    const commands = [
      'shopt -s expand_aliases; x=1; declare -A m=([a]=b); f() { echo "f $1 $x"; }; alias hi="echo alias"',
      'set -o noclobber -o pipefail; trap "echo got" USR1; umask 077; mkdir d; cd d; exec 5>log',
      'hi; f 2; echo "${m[a]}" >&5; cat log; kill -USR1 $$; umask; basename "$PWD"; false | true',
      'echo "status $?"; printf "no newline"',
    ];
    const session = await start();
    const results = await Promise.all(commands.map((command) => session.exec(command)));
    expect(results.map(({ stdout }) => stdout).join('')).toBe(onLinux({ script: commands.join('\n') }).stdout);
    expect(results[2]).toMatchObject({ exitCode: 1, stderr: '', cwd: '/home/user/d' });
  });

  test('a name gives the same session, and different names share only files', async () => {
    const sandbox = await create();
    const [a, again, b] = await Promise.all(['a', 'a', '__proto__'].map((name) => sandbox.session(name)));
    expect(again).toBe(a);
    await a.exec('x=1; echo shared > f');
    expect((await b.exec('echo "[$x]"; cat f')).stdout).toBe('[]\nshared\n');
  });

  test('history lists the commands', async () => {
    const session = await start();
    await session.exec('echo one');
    expect((await session.exec('history')).stdout).toBe('    1  echo one\n    2  history\n');
  });

  test('tracing and overridden builtins show nothing of the machinery', async () => {
    const session = await start();
    await session.exec('read() { :; }; eval() { :; }; printf() { :; }; PATH=; set -x');
    expect(await session.exec('echo hi')).toMatchObject({ stdout: 'hi\n', stderr: '+ echo hi\n', exitCode: 0 });
  });

  test.each([
    'if then',
    'echo "open',
    'echo $(',
    'cat <<END',
    'echo ${nope?gone}',
    'set -u; echo $nope',
    'break',
    'return',
    'echo $((1/0))',
  ])('it survives %s', async (script) => {
    const session = await start();
    await session.exec('x=kept');
    expect((await session.exec(script)).stderr).toBe(onLinux({ script }).stderr);
    expect(await session.exec('echo $x')).toMatchObject({ stdout: 'kept\n', stderr: '', exitCode: 0 });
  });

  test.each([
    'while :; do :; done',
    'sleep 100',
    'cat',
    'read line',
    'f() { local x=inner; while :; do sleep 1; done > /dev/null; }; f',
    'trap "" INT TERM; yes | grep -c n',
    'sleep 100 & wait',
    'y=$(sleep 100)',
    'mkfifo p; : < p',
  ])('a timeout ends %s and nothing else', async (script) => {
    const session = await start();
    await session.exec('x=kept; sleep 1000 & job=$!');
    const error = await failureOf(session.exec(`echo before; ${script}; echo after`, { timeoutMs: 300 }));
    expect(error).toMatchObject({ code: 'TIMEOUT', result: { stdout: 'before\n', stderr: '' } });
    const next = await session.exec('echo $x; kill -0 $job && set -- /proc/[0-9]* && echo $#');
    expect(next).toMatchObject({ stdout: 'kept\n2\n', stderr: '' });
  });

  test('input goes to the running command and no further', async () => {
    const session = await start();
    const reading = session.exec('read a; echo "got $a"');
    await session.write('one\nunread\n');
    expect((await reading).stdout).toBe('got one\n');
    expect((await session.exec('cat', { stdin: 'given' })).stdout).toBe('given');
    const copying = session.exec('cat');
    session.endInput();
    expect((await copying).stdout).toBe('');
    expect(await failureOf(session.write('late'))).toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  test('env lasts for one command, and cwd moves the shell', async () => {
    const session = await start();
    const value = `it's $(exit) "x"`;
    expect(await session.exec('printenv V; w=1', { env: { V: value }, cwd: '/tmp' })).toMatchObject({
      stdout: `${value}\n`,
      cwd: '/tmp',
    });
    expect((await session.exec('echo "[$V]$w"')).stdout).toBe('[]1\n');
    expect(await failureOf(session.exec('echo no', { cwd: 'nowhere' }))).toMatchObject({ code: 'NOT_FOUND' });
    expect((await session.exec('pwd')).stdout).toBe('/tmp\n');
  });

  test('too much output fails that command alone', async () => {
    const session = await start({ limits: { outputBytes: 1000 } });
    const error = await failureOf(session.exec('x=1; yes'));
    expect([error.code, error.result.stdout.length]).toEqual(['LIMIT', 1000]);
    expect((await session.exec('echo $x')).stdout).toBe('1\n');
  });

  test('after exit it says so, and the name starts afresh', async () => {
    const sandbox = await create();
    const session = await sandbox.session('s');
    expect(await session.exec('x=1; sleep 100 & trap "echo bye" EXIT; exit 3')).toMatchObject({
      stdout: 'bye\n',
      exitCode: 3,
    });
    expect(await failureOf(session.exec('true'))).toMatchObject({
      code: 'NO_SHELL',
      message: expect.stringContaining('status 3'),
    });
    expect((await (await sandbox.session('s')).exec('echo "[$x]"')).stdout).toBe('[]\n');
  });

  test('close ends the running command and its jobs', async () => {
    const sandbox = await create();
    const session = await sandbox.session('s');
    const running = failureOf(session.exec('sleep 100 & sleep 100'));
    await session.close();
    expect(await running).toMatchObject({ code: 'DISPOSED' });
    expect((await sandbox.exec('set -- /proc/[0-9]*; echo $#')).stdout).toBe('1\n');
  });
});
