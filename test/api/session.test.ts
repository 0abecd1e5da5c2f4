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
    expect((await failureOf(session.exec('printenv HOME', { env: { HOME: undefined } }))).message).toContain(
      'cannot remove HOME',
    );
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

  test.each([
    'exit',
    'exit 3',
    'false; exit',
    'exit word',
    'set -e; false',
    'set -e; (exit 4)',
    'set -eo pipefail; false | cat',
    'set -e; [[ a = b ]]',
    'set -e; : < missing',
    'set -e; { :; } < missing',
    'set -e; y=$(exit 5)',
    'set -eu; y=$nope',
    'set -eu; cat > "$nope"',
    'set -e; readonly r=1; r=2',
    'set -e; echo $((1/0))',
    'set -e\nif then',
    'set -e\necho $(fi)',
    'set -o posix; set -o nope',
    'f() { local x=inner; set -- other; exit 6; }; f > /dev/null 2>&1',
    'set -e; f() { local x=inner; for i in 1 2; do false; done; }; x=temporary f 2> /dev/null > /dev/null',
    'f() { local x=inner; eval "exit 7"; }; while :; do f; done < /dev/null > log',
    'echo "set -e; false" > s; . ./s other',
    'trap "exit 8" ERR; false',
    'trap "exit 9" USR1; kill -USR1 $$; sleep 1',
    'shopt -s lastpipe; echo | { read; exit 10; }',
    'exec missing',
    'exec /etc/passwd',
  ])('with keepShell, %j ends only its command', async (ending) => {
    const session = await start();
    await session.exec('mkdir d; cd d; x=kept; set -- "a b" c; trap "echo trapped" USR2');
    const script = `echo before; ${ending}\necho after`;
    const native = onLinux({ script });
    // Twice, since the first must not leave a trap or a function half run.
    for (const _ of [1, 2]) {
      const { stdout, exitCode } = await session.exec(script, { keepShell: true });
      expect([stdout, exitCode]).toEqual([native.stdout, native.exitCode]);
      const probe = 'printf "<%s>" $x $* "$@" ${FUNCNAME-} ${BASH_SOURCE-}; kill -USR2 $$; cat; echo error >&2';
      expect(await session.exec(probe, { stdin: 'input' })).toEqual({
        stdout: '<kept><a><b><c><a b><c>trapped\ninput',
        stderr: 'error\n',
        exitCode: 0,
        cwd: '/home/user/d',
      });
    }
  });

  test('with keepShell, subshells and scripts still exit, and the trap on EXIT waits for the shell', async () => {
    const session = await start();
    const script = `echo 'set -e; false; echo no' > s; chmod +x s; ./s; echo $?; (exit 2; echo no); echo $?
      y=$(set -eu; echo $nope; echo no) 2>&-; echo $?; { exit 3; echo no; } | cat; exit 4 & wait $!; echo $?`;
    expect((await session.exec(script, { keepShell: true })).stdout).toBe(onLinux({ script }).stdout);
    expect((await session.exec('trap "echo bye" EXIT; exit', { keepShell: true })).stdout).toBe('');
    expect((await session.exec('exit')).stdout).toBe('bye\n');
  });

  test('set -n does not silence later commands', async () => {
    const session = await start();
    await session.exec('set -n');
    expect((await session.exec('echo heard')).stdout).toBe('heard\n');
  });

  test.each([
    ['exec true', { keepShell: true }],
    ['kill -9 $$', { keepShell: true }],
    ['exec sleep 100', { timeoutMs: 200 }],
    ['(until [ -e ~/go ]; do sleep 0.01; done; kill -9 $$) &', {}],
    ['trap exit USR1; (until [ -e ~/go ]; do sleep 0.01; done; kill -USR1 $$) &', {}],
  ])('after %s the name refuses the commands that counted on its state', async (script, options) => {
    const sandbox = await create();
    const run = async (command, more = {}) => (await sandbox.session('s')).exec(command, more);
    const first = await sandbox.session('s');
    await run('cd /tmp');
    await run(script, options).catch(({ code }) => expect(code).toBe('TIMEOUT'));
    await sandbox.fs.writeFile('go', '');
    await expect.poll(() => first.closed).toBe(true);
    for (const error of await Promise.all([failureOf(run('touch a')), failureOf(run('touch b'))]))
      expect(error).toMatchObject({ code: 'NO_SHELL', message: expect.stringMatching(/did not run.*\/tmp/) });
    expect((await run('x=new; ls')).stdout).toBe('go\n');
    await first.close();
    expect((await run('echo $x')).stdout).toBe('new\n');
  });

  test('after exit, the name starts afresh at once', async () => {
    const sandbox = await create();
    await (await sandbox.session('s')).exec('x=1; exit');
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
