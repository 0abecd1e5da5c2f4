import fc from 'fast-check';
import { Sandbox, SandboxError } from 'hermitsh';
import { expect, test } from 'vitest';
import { onLinux } from '../support/native.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';

const COUNT_PROCESSES = 'set -- /proc/[0-9]*; echo $#';

inBothModes((create) => {
  test('a result is exactly stdout, stderr and exitCode', async () => {
    const sandbox = await create({ files: { '/app/todo.txt': 'one\nTODO two\n' } });
    expect(await sandbox.exec('grep -n TODO /app/todo.txt; echo oops >&2; exit 3')).toStrictEqual({
      stdout: '2:TODO two\n',
      stderr: 'oops\n',
      exitCode: 3,
    });
  });

  test('only files carry over', async () => {
    const sandbox = await create({ env: { A: 'default' }, cwd: '/tmp' });
    await sandbox.exec('cd /; export A=changed; echo kept > /tmp/f', { env: { B: 'once' } });
    expect((await sandbox.exec('echo "$PWD $A [$B]"; cat f')).stdout).toBe('/tmp default []\nkept\n');
  });

  test('each call has its own pid, directory, time and random numbers', async () => {
    const sandbox = await create({ files: { 'sub/f': '' } });
    const script =
      'echo $$ $BASHPID $PWD $SECONDS $RANDOM$RANDOM$RANDOM $((EPOCHSECONDS > 1700000000)) "$BASH_EXECUTION_STRING"';
    const [first, second] = [await sandbox.exec(script), await sandbox.exec(script, { cwd: 'sub' })].map(({ stdout }) =>
      stdout.split(' '),
    );
    expect(first.slice(1, 3)).toEqual([first[0], '/home/user']);
    expect(second.slice(1, 3)).toEqual([second[0], '/home/user/sub']);
    expect(Number(first[3])).toBeLessThan(60);
    expect([first[0] === second[0], first[4] === second[4], first[5]]).toEqual([false, false, '1']);
    expect(first.slice(6).join(' ')).toBe(`${script}\n`);
  });

  test("variables that steer bash's start-up work", async () => {
    const sandbox = await create({ files: { rc: 'echo sourced' } });
    expect((await sandbox.exec('echo main', { env: { BASH_ENV: 'rc' } })).stdout).toBe('sourced\nmain\n');
    expect((await sandbox.exec('pwd', { cwd: '/bin', env: { PWD: '/bin' } })).stdout).toBe('/bin\n');
    expect((await sandbox.exec(':', { env: { LC_ALL: 'xx_XX' } })).stderr).toContain('cannot change locale');
  });

  test('calls run in order, or as many at once as concurrency says', async () => {
    const queued = await create();
    await Promise.all([0.05, 0.02, 0].map((delay, at) => queued.exec(`sleep ${delay}; echo ${at} >> order`)));
    expect(await queued.fs.readFile('order', 'utf8')).toBe('0\n1\n2\n');

    const parallel = await create({ concurrency: 3, files: { n: '0' } });
    const add =
      'echo >> here; until [ $(wc -l < here) = 3 ]; do :; done; for i in {1..200}; do until mkdir lock 2>/dev/null; do :; done; echo $(($(<n) + 1)) > n; rmdir lock; done';
    await Promise.all([1, 2, 3].map(() => parallel.exec(add)));
    expect(await parallel.fs.readFile('n', 'utf8')).toBe('600\n');
  });

  test('stdin is text, bytes or a stream, and wins over input', async () => {
    const sandbox = await create();
    const bytes = Uint8Array.from({ length: 256 }, (_, byte) => byte);
    expect((await sandbox.exec('cat', { stdin: 'a', input: 'b' })).stdout).toBe('a');
    expect((await sandbox.exec('cat', { input: '' })).stdout).toBe('');
    expect((await sandbox.exec('cat', { input: Buffer.from(bytes).subarray(3), encoding: 'bytes' })).stdout).toEqual(
      bytes.subarray(3),
    );
    expect((await sandbox.exec('wc -c', { stdin: new Blob([new Uint8Array(3e6)]).stream() })).stdout).toBe('3000000\n');

    let cancelled = false;
    const endless = new ReadableStream({
      pull: (controller) => controller.enqueue('y\n'.repeat(1000)),
      cancel: () => {
        cancelled = true;
      },
    });
    expect((await sandbox.exec('head -n1', { stdin: endless })).stdout).toBe('y\n');
    expect(cancelled).toBe(true);
  });

  test('args arrive as they are', async () => {
    const sandbox = await create();
    const word = fc
      .string({
        unit: fc.oneof(fc.constantFrom(...'\'"\\$`;\n #*~!\x01\x7f'), fc.string({ unit: 'grapheme', maxLength: 1 })),
      })
      .filter((text) => !text.includes('\0'));
    await fc.assert(
      fc.asyncProperty(fc.array(word, { minLength: 1 }), async (args) => {
        const { stdout } = await sandbox.exec("printf '%s\\0' \n", { args, stripAnsi: false });
        expect(stdout.split('\0').slice(0, -1)).toEqual(args);
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test.each(['echo # note', "echo '", 'echo "', 'cat <<END\n', 'echo \\'])(
    'args are not code after %j',
    async (script) => {
      const sandbox = await create();
      await sandbox.exec(script, { args: ["x\ntouch a; '; touch b; '", '$(touch c)"; touch d #'] });
      expect(await sandbox.fs.readdir('.')).toEqual([]);
    },
  );

  test.each([
    ...[
      '',
      ' \n',
      '# note',
      'true;',
      'true &&',
      'true ||\n',
      'true |',
      'true |&',
      'true &',
      'true; # note\n',
      'true; \\\n',
    ],
    ...[
      '!',
      'time',
      'time -p',
      'coproc',
      'x=1',
      'x="a b" y=$(echo c d)',
      'x=(a b)',
      'x[0]+=1',
      '> out',
      '2>&1',
      '<<< a',
    ],
    ...['true\nx=1', 'true | x=1 >out', "cat <<A;\nit's\nA", 'echo $((1<<2));', 'echo "${x:-"#"}";', 'echo a#b;'],
    ...['(true)', '{ true; }', 'if true; then true; fi', 'for x in a; do true; done'],
  ])('args are refused after %j, where they would not be arguments', async (script) => {
    const sandbox = await create();
    for (const runner of [sandbox, await sandbox.session('s')]) {
      const error = await failureOf(runner.exec(script, { args: ['touch', 'ran'] }));
      expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringContaining('args') });
    }
  });

  test.each([
    ...[
      'echo a\\;@',
      "echo ';'@",
      'echo "a && "@',
      "echo $'\\';'@",
      'echo ${x:-;}@',
      'echo `true;`@',
      'echo $(true;)@',
    ],
    ...['x=1 echo@', '2>&1 echo@', 'echo 2>&1@', '! echo@', 'true &&\n echo@\n\n', 'echo@ \\\n', 'echo é=1 done {@'],
    ...["echo@ # it's;", "# it's\necho@\n# more", 'cat <(echo a) /dev/null; echo $((1<<2))@', '((1<<2))\necho@'],
    ...["xargs -0 echo <<'A'@\nit's;\nA", 'cat <<-A\n\t"(\n\tA\necho@', 'f() { echo "$@"; }; f@'],
    ...['c="echo a"; $c@', 'c=(echo "a  b"); "${c[@]}"@', 'set -e; $(echo echo; false)@', 'c=echo; ! $c 2>&1 $c@'],
    ...['f() { echo $X "$@"; }; c=f; true | X=1 $c $X@ # note', 'c="xargs echo"; $c <<A@\nmore\nA', '/bin/ech?@'],
    ...['echo $(case a in a) echo b;; esac)@', 'case a in a) ;; (b) ;; esac; echo@', 'echo "$(echo ")")"@'],
  ])('args go to the last command, at the @ of %j', async (marked) => {
    const at = marked.lastIndexOf('@');
    const [before, after] = [marked.slice(0, at), marked.slice(at + 1)];
    const { stdout } = await (await create()).exec(before + after, { args: ['one', 't wo'], encoding: 'bytes' });
    expect(stdout.length).toBeGreaterThan(8);
    expect(Buffer.from(stdout).toString('latin1')).toBe(onLinux({ script: `${before} one 't wo'${after}` }).stdout);
  });

  test.each([
    ...['$cmd', '"$@"', '$(true) `false`', 'a=(); "${a[@]}" $b', 'cmd=" "; X=1 2>&2 $cmd </dev/null', '{,}'],
    ...['shopt -s nullglob; none*', 'echo | $cmd # note', 'true && time $cmd <<END\ntext\nEND', '$a \\\n$b'],
  ])('args do not run after %j, which expands to nothing', async (script) => {
    const sandbox = await create();
    for (const runner of [sandbox, await sandbox.session('s')]) {
      const { stderr, exitCode } = await runner.exec(script, { args: ['touch', 'ran'] });
      expect([exitCode > 0, await sandbox.fs.readdir('.')]).toEqual([true, []]);
      expect(stderr).toContain('nothing is left of the command');
    }
  });

  test('stripping takes only what starts with ESC', async () => {
    const sandbox = await create();
    const controls = Array.from({ length: 32 }, (_, at) => String.fromCharCode(0x80 + at));
    const text = controls.map((control) => `${control}31m text\x07 more\x9c end\n`).join('');
    for (const stdin of [text, `\x1b[1m${text}\x1b]0;title\x9c\x1b[0m`])
      expect((await sandbox.exec('cat', { stdin })).stdout).toBe(text);
  });

  test('escape sequences and characters may be split between writes', async () => {
    const sandbox = await create();
    const script = "printf '\\357\\273\\277\\033[3'; sleep .02; printf '1m\\303'; sleep .02; printf '\\251\\033[0m'";
    const live: string[] = [];
    expect((await sandbox.exec(script, { onStdout: (text) => live.push(text) })).stdout).toBe('\ufeffé');
    expect(live.join('')).toBe('\ufeff\x1b[31mé\x1b[0m');
    expect((await sandbox.exec(script, { stripAnsi: false })).stdout).toBe(live.join(''));
  });

  test('with a terminal, programs use colour and nothing waits for a key', async () => {
    const sandbox = await create({ files: { 'd/f': '' } });
    let shown = '';
    const terminal = { cols: 50, rows: 10, write: (text: string) => (shown += text) };
    const result = await sandbox.exec('ls --color=auto; [ -t 2 ] && echo tty >&2; tput cols; read x; echo $?', {
      terminal,
    });
    expect(result).toEqual({ stdout: 'd\n50\n1\n', stderr: 'tty\n', exitCode: 0 });
    expect(shown).toMatch(/\[01;34md.*\r\ntty\r\n50\r\n1\r\n$/);
  });

  test('it waits for whatever holds the output, and no longer', async () => {
    const sandbox = await create();
    expect((await sandbox.exec('(sleep .05; echo late) & sleep 100 &>/dev/null &')).stdout).toBe('late\n');
    expect((await sandbox.exec(COUNT_PROCESSES)).stdout).toBe('2\n');
  });

  test('a timeout kills the whole tree and keeps the files and the output', async () => {
    const sandbox = await create();
    await sandbox.exec('setsid true; sleep 0');
    const error = await failureOf(
      sandbox.exec('echo saved | tee f; (setsid sleep 100 &>/dev/null &); while :; do :; done', { timeoutMs: 500 }),
    );
    expect(error).toBeInstanceOf(SandboxError);
    expect(error).toMatchObject({ code: 'TIMEOUT', result: { stdout: 'saved\n' } });
    expect((await sandbox.exec(`cat f; ${COUNT_PROCESSES}`)).stdout).toBe('saved\n1\n');
  });

  test('an abort stops a running call, and keeps a queued one from starting', async () => {
    const sandbox = await create();
    const [running, queued] = [new AbortController(), new AbortController()];
    const first = failureOf(
      sandbox.exec('echo up; sleep 100', { signal: running.signal, onStdout: () => running.abort() }),
    );
    const second = failureOf(sandbox.exec('touch never', { signal: queued.signal }));
    queued.abort(new Error('changed my mind'));
    expect(await second).toMatchObject({ code: 'ABORTED', message: expect.stringContaining('changed my mind') });
    expect(await first).toMatchObject({ code: 'ABORTED', result: { stdout: 'up\n' } });
    expect((await sandbox.exec('ls')).stdout).toBe('');
  });

  test('a callback that throws fails that call alone', async () => {
    const sandbox = await create();
    const cause = new Error('mine');
    const onStdout = () => {
      throw cause;
    };
    const [failed, next] = await Promise.all([failureOf(sandbox.exec('yes', { onStdout })), sandbox.exec('echo fine')]);
    expect([failed.cause, next.stdout]).toEqual([cause, 'fine\n']);
  });

  test('dispose fails what is under way, and what comes later', async () => {
    const sandbox = await create();
    const calls = [sandbox.exec('sleep 100'), sandbox.exec('echo queued')].map(failureOf);
    await sandbox.dispose();
    const later = [
      sandbox.exec('true'),
      sandbox.fs.readdir('/'),
      sandbox.spawn('true'),
      sandbox.session('s'),
      sandbox.fork(),
      sandbox.startShell(),
    ];
    for (const error of await Promise.all([...calls, ...later.map(failureOf)])) expect(error.code).toBe('DISPOSED');
  });

  test.each([
    [{ timeout: 5 }, 'INVALID_ARGUMENT', 'timeout'],
    [{ timeoutMs: -1 }, 'INVALID_ARGUMENT', 'timeoutMs'],
    [{ env: { A: 1 } }, 'INVALID_ARGUMENT', 'env'],
    [{ args: ['a\0b'] }, 'INVALID_ARGUMENT', 'args'],
    [{ stdin: 5 }, 'INVALID_ARGUMENT', 'stdin'],
    [{ cwd: '/nowhere' }, 'NOT_FOUND', '/nowhere'],
    [{ cwd: '/etc/passwd' }, 'INVALID_ARGUMENT', 'Not a directory'],
  ])('%j is refused by name', async (options, code, name) => {
    const error = await failureOf((await create()).exec('true', options as object));
    expect(error).toMatchObject({ code, message: expect.stringContaining(name) });
  });

  test('a script may be far longer than one argument can be', async () => {
    const sandbox = await create();
    expect((await sandbox.exec(`wc -c <<END\n${'0123456789\n'.repeat(100_000)}END`)).stdout).toBe('1100000\n');
  });
});

test.each([
  [{ cwd: '/nowhere' }, '/nowhere'],
  [{ file: {} }, 'no option file'],
  [{ files: { a: 1 } }, 'content of a'],
  [{ files: { a: 'x', 'a/b': 'y' } }, 'a/b'],
  [{ limits: { files: 0 } }, 'files'],
])('Sandbox.create refuses %j by name', async (options, name) => {
  expect((await failureOf(Sandbox.create(options as object))).message).toContain(name);
});
