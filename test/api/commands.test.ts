import { setTimeout as delay } from 'node:timers/promises';
import { type Command, type CommandContext, Runtime, Sandbox } from 'hermitsh';
import { afterAll, describe, expect, test } from 'vitest';
import { onLinux } from '../support/oracle.ts';

const say = (stream: CommandContext['stdout'], text: string) => stream.getWriter().write(text);
const copy: Command = ({ stdin, stdout }) => stdin.pipeTo(stdout);

/** A command that runs until it is stopped, and the reason that it was given. */
function waiter() {
  let started!: () => void;
  let stopped!: (message: string) => void;
  const command: Command = ({ signal }) => {
    signal.onabort = () => stopped(signal.reason.message);
    started();
    return new Promise(() => {});
  };
  return {
    command,
    started: new Promise<void>((resolve) => (started = resolve)),
    stopped: new Promise<string>((resolve) => (stopped = resolve)),
  };
}

describe.each([
  { workers: true, deterministic: false },
  { workers: false, deterministic: false },
  { workers: true, deterministic: true },
])('a command (%o)', ({ workers, deterministic }) => {
  const runtime = new Runtime({ workers });
  afterAll(() => runtime.dispose());
  const create = (commands: Record<string, Command>) => runtime.create({ commands, deterministic });

  async function run(commands: Record<string, Command>, script: string) {
    await using sandbox = await create(commands);
    return await sandbox.exec(script);
  }

  test('has arguments, variables, a working directory, a pid and a file', async () => {
    let seen!: CommandContext;
    const look: Command = (context) => {
      seen = context;
      return 3;
    };
    const { stdout } = await run({ look }, `cd /tmp; A=b=é look 'x y' '' & wait $!; echo $? $!; type -p look`);
    expect(seen).toMatchObject({ args: ['x y', ''], env: { A: 'b=é' }, cwd: '/tmp' });
    expect(stdout).toBe(`3 ${seen.pid}\n/usr/bin/look\n`);
  });

  test('stands in for a program, however that is started', async () => {
    const date: Command = ({ stdout, args }) => say(stdout, `fake ${args}\n`);
    const script = 'date 1; /bin/date 2; env date 3; echo 4 | xargs date; find /tmp -exec date {} \\; ; bash 6';
    expect((await run({ date, bash: date }, script)).stdout).toBe(
      'fake 1\nfake 2\nfake 3\nfake 4\nfake /tmp\nfake 6\n',
    );
  });

  test.each([
    'seq 300000 | cat | cat | cksum',
    'printf "\\0\\377\\r\\n" | cat | od -c',
    'seq 1000000 | cat | head -n1; echo "${PIPESTATUS[@]}"',
    'coproc cat; for i in 1 2; do echo $i >&${COPROC[1]}; read -u ${COPROC[0]}; echo got $REPLY; done',
    'echo text >f; cat <f >>g; cat <f >>g; head g',
  ])('passes bytes as cat does: %s', async (script) => {
    expect(await run({ cat: copy }, script)).toEqual(onLinux({ script }));
  });

  test('waits as usual where another process has made its files non-blocking', async () => {
    const unblock = 'dd iflag=nonblock oflag=nonblock count=0 status=none';
    const script = `{ sleep .05; seq 100000; } | { ${unblock}; copy; } | { sleep .1; cksum; }`;
    expect(await run({ copy }, script)).toEqual(onLinux({ script: 'seq 100000 | cksum' }));
  });

  test('can write much at once', async () => {
    const much: Command = ({ stdout }) => say(stdout, 'x'.repeat(5_000_000));
    expect((await run({ much }, 'much > f; wc -c < f; much | wc -c')).stdout).toBe('5000000\n5000000\n');
  });

  test('takes no input that it does not ask for', async () => {
    expect((await run({ nop: () => {} }, 'seq 2 | while read n; do nop; echo $n; done')).stdout).toBe('1\n2\n');
  });

  test('waits for a slow reader, and is told of a closed pipe', async () => {
    let written = 0;
    let reason = '';
    const flood: Command = async ({ stdout, signal }) => {
      signal.onabort = () => (reason = signal.reason.message);
      for (const writer = stdout.getWriter(); ; written++) await writer.write(new Uint8Array(16_384));
    };
    expect((await run({ flood }, 'flood | sleep 0.3; echo ${PIPESTATUS[0]}')).stdout).toBe('141\n');
    expect(written).toBeLessThanOrEqual(4);
    expect(reason).toMatch('SIGPIPE');
    const ignoring = await run({ flood }, 'trap "" PIPE; flood | true; echo ${PIPESTATUS[0]}');
    expect(ignoring).toMatchObject({ stdout: '1\n', stderr: 'flood: write error: Broken pipe\n' });
    expect(reason).toMatch('Broken pipe');
    expect((await run({ flood }, 'timeout 0.01 flood >/dev/null')).exitCode).toBe(124);
  });

  test('can write while a read waits', async () => {
    const ask: Command = async ({ stdin, stdout }) => {
      const answer = stdin.getReader().read();
      await delay(5);
      await say(stdout, 'question\n');
      return (await answer).value?.length;
    };
    const script = 'mkfifo back; ask <back | { read; echo $REPLY; } >back; echo ${PIPESTATUS[0]}';
    expect((await run({ ask }, script)).stdout).toBe('9\n');
  });

  test('fails with its message when it throws, after the writes that it did not wait for', async () => {
    const broken: Command = ({ stdout }) => {
      const writer = stdout.getWriter();
      for (const part of ['a', 'b', 'c']) void writer.write(part);
      throw new Error('no luck');
    };
    expect(await run({ broken }, 'broken')).toEqual({ stdout: 'abc', stderr: 'broken: no luck\n', exitCode: 1 });
    expect((await run({ odd: (() => 'text') as never }, 'odd')).stderr).toMatch('must be a whole number');
  });

  test('uses files from its working directory', async () => {
    const save: Command = async ({ fs, args }) => fs.writeFile('out', await fs.readFile(args[0]));
    const script = 'cd /tmp; echo one >in; save in; cat out; exec 3< <(echo two); wait $!; save /dev/fd/3; cat out';
    expect((await run({ save }, script)).stdout).toBe('one\ntwo\n');
  });

  test('gets its signal when it is killed, aborted or disposed', async () => {
    const [timed, aborted, disposed] = [waiter(), waiter(), waiter()];
    const sandbox = await create({ timed: timed.command, aborted: aborted.command, disposed: disposed.command });
    const execution = await sandbox.spawn('timed');
    await timed.started;
    await execution.kill('SIGTERM');
    expect([(await execution.wait()).exitCode, await timed.stopped]).toEqual([
      143,
      'the command was killed by SIGTERM',
    ]);

    const controller = new AbortController();
    void aborted.started.then(() => controller.abort());
    await expect(sandbox.exec('aborted', { signal: controller.signal })).rejects.toMatchObject({ code: 'ABORTED' });
    expect(await aborted.stopped).toMatch('SIGKILL');

    void disposed.started.then(() => sandbox.dispose());
    await expect(sandbox.exec('disposed')).rejects.toMatchObject({ code: 'DISPOSED' });
    expect(await disposed.stopped).toMatch('disposed');
  });

  test("works in a fork, on the fork's files", async () => {
    await using original = await create({ mark: ({ fs }) => fs.writeFile('marked', '') });
    await using fork = await original.fork();
    expect((await fork.exec('mark; ls')).stdout).toBe('marked\n');
    expect((await original.exec('ls')).stdout).toBe('');
  });
});

describe('in a deterministic sandbox', () => {
  test("a command's timing on the host changes nothing", async () => {
    const script = `
      for job in a b c; do (seq 3 | slow $job | while read line; do echo $line $EPOCHREALTIME $BASHPID; done) & done
      for i in {1..300}; do ((i % 100)) || echo main $i; done; sleep 0.001; echo slept; wait; cat log; stat -c %y log`;
    const outputs = new Set<string>();
    for (const longest of [0, 3, 9]) {
      const slow: Command = async ({ args, stdin, stdout, fs }) => {
        const writer = stdout.getWriter();
        const dawdle = () => longest && delay(Math.random() * longest);
        await dawdle();
        for await (const chunk of stdin)
          for (const line of Buffer.from(chunk)
            .toString()
            .split(/(?<=\n)/)) {
            await dawdle();
            await fs.appendFile('log', args + line);
            await writer.write(args + line);
          }
      };
      await using runtime = new Runtime({ workers: longest !== 3 });
      const { stdout } = await (await runtime.create({ deterministic: true, commands: { slow } })).exec(script);
      expect(stdout.split('\n')).toHaveLength(24);
      outputs.add(stdout);
    }
    expect(outputs.size).toBe(1);
  });

  test('a command that sleeps for ever can time out', async () => {
    const { command, stopped } = waiter();
    const hang: Command = (context) => Promise.race([command(context), context.sleep(Infinity)]);
    await using sandbox = await Sandbox.create({ deterministic: true, commands: { hang } });
    expect((await sandbox.exec('timeout 3600 hang')).exitCode).toBe(124);
    expect(await stopped).toMatch('SIGTERM');
  });
});

test.each([{ 'a/b': copy }, { '': copy }, { '..': copy }, { name: 'text' }])('refuses the commands %o', (commands) =>
  expect(Sandbox.create({ commands } as never)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' }),
);

test('a command gets bytes that are not UTF-8 as they are, or fails', async () => {
  const seen: unknown[] = [];
  const commands = {
    raw: ({ rawArgs, env }) => void seen.push([...rawArgs[0]], env.GOOD),
    text: (context) => void seen.push(context.args, context.env.BAD, context.cwd),
  };
  await using sandbox = await Sandbox.create({ commands });
  const script = `b=$'\\xff'; GOOD=\ufffd BAD=$b raw $b; text $b; BAD=$b text; mkdir $b; cd $b; text`;
  const { stderr } = await sandbox.exec(script);
  expect(seen).toEqual([[0xff], '\ufffd']);
  expect(stderr.match(/^text: .* is not UTF-8/gm)).toHaveLength(3);
});
