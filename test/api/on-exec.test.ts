import { Runtime, Sandbox } from 'hermitsh';
import { expect, test } from 'vitest';

const noRm = ({ file }) => (file === '/usr/bin/rm' ? 'ask before you remove é' : undefined);
const never = () => new Promise(() => {});

test('onExec sees each program once, and neither builtins nor the shell that the host starts', async () => {
  const seen = [];
  await using sandbox = await Sandbox.create({ onExec: (event) => seen.push(event), commands: { mine: () => 0 } });
  const { stdout } = await sandbox.exec('echo $$; cd /tmp; /bin/true "é b"; nothing; mine; exec bash -c :');
  await (await sandbox.session('s')).exec('echo; : > made');
  expect(seen).toEqual([
    { pid: expect.any(Number), file: '/usr/bin/true', argv: ['/bin/true', 'é b'], cwd: '/tmp' },
    { pid: expect.any(Number), file: '/usr/bin/mine', argv: ['mine'], cwd: '/tmp' },
    { pid: Number(stdout), file: '/usr/bin/bash', argv: ['bash', '-c', ':'], cwd: '/tmp' },
  ]);
});

test('a script is seen, and then its interpreter', async () => {
  const seen = [];
  await using sandbox = await Sandbox.create({
    files: { run: '#!/bin/cat -n\n' },
    onExec: (event) => seen.push(event),
  });
  await sandbox.fs.chmod('run', 0o755);
  await sandbox.exec('./run x');
  expect(seen.map(({ file, argv }) => [file, ...argv])).toEqual([
    ['/home/user/run', './run', 'x'],
    ['/usr/bin/cat', '/bin/cat', '-n', './run', 'x'],
  ]);
});

test.each([
  ['rm f', 126],
  ['(exec -a ls rm f)', 126],
  ['ln -s /bin/rm link; ./link f', 126],
  ['echo "#!/bin/rm f" > s; chmod +x s; ./s', 126],
  ['env rm f', 126],
  ['sudo rm f', 126],
  ['find . -name f -exec rm {} +', 1],
  ['echo f | xargs rm', 123],
  [`awk 'BEGIN { exit system("rm f") }'`, 126],
])('a refusal holds through %s', async (script, exitCode) => {
  await using sandbox = await Sandbox.create({ files: { f: '' }, onExec: noRm });
  expect(await sandbox.exec(script)).toEqual({ stdout: '', stderr: 'ask before you remove é\n', exitCode });
  expect(await sandbox.fs.readdir('.')).toContain('f');
});

test('a refusal holds in Python', async () => {
  const { default: python } = await import('@hermitsh/python');
  await using sandbox = await Sandbox.create({ files: { f: '' }, programs: { python }, onExec: noRm });
  const stdin = `import os, subprocess
print(subprocess.run(['rm', 'f']).returncode, os.system('rm f') >> 8, os.path.exists('f'))`;
  expect((await sandbox.exec('python3', { stdin })).stdout).toBe('126 126 True\n');
});

test('spawn, a fork and an interactive shell are supervised too', async () => {
  await using sandbox = await Sandbox.create({ onExec: () => false });
  const execution = await sandbox.spawn('bash', ['-c', 'echo no']);
  expect(await (await execution.stderr()).next()).toBe(
    "hermitsh: the sandbox's owner has refused to run /usr/bin/bash",
  );
  expect((await execution.wait()).exitCode).toBe(126);
  await using fork = await sandbox.fork();
  expect((await fork.exec('ls; echo $?')).stdout).toBe('126\n');
  const shell = await sandbox.startShell();
  shell.write('exec ls\r');
  expect(await shell.closed).toMatchObject({ exitCode: 126 });
});

test("what root puts in bash's place is asked about", async () => {
  await using sandbox = await Sandbox.create({ user: 'root', onExec: ({ argv }) => argv[0] !== 'bash' });
  await sandbox.exec('cp --remove-destination /bin/echo /usr/bin/bash');
  expect((await sandbox.exec('true')).exitCode).toBe(126);
});

test('a program waits for approval while others run, and a name that has changed meanwhile is asked about again', async () => {
  const [asked, approval] = [deferred(), deferred()];
  const onExec = async (event) => {
    if (event.argv[0] !== './tool') return true;
    asked.resolve();
    await approval.promise;
    return noRm(event);
  };
  await using sandbox = await Sandbox.create({ files: { f: '' }, concurrency: 2, onExec });
  const waiting = sandbox.exec('ln -s /bin/cat tool; ./tool f');
  await asked.promise;
  await sandbox.exec('ln -sf /bin/rm tool');
  approval.resolve();
  expect((await waiting).exitCode).toBe(126);
});

function deferred() {
  let resolve: (value?: unknown) => void;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

test.each([false, true])('a timeout ends the wait for an answer (deterministic: %s)', async (deterministic) => {
  await using sandbox = await Sandbox.create({ deterministic, onExec: ({ argv }) => argv[0] !== 'ls' || never() });
  await sandbox.exec('cat');
  await expect(sandbox.exec('ls; :', { timeoutMs: 100 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  const session = await sandbox.session('s');
  for (const script of ['ls', 'exec ls'])
    await expect(session.exec(script, { timeoutMs: 100 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect((await sandbox.exec('echo on | cat')).stdout).toBe('on\n');
});

test('how long onExec takes does not show in a deterministic sandbox, where it may read files', async () => {
  const run = async (delayOf) => {
    const onExec = async ({ pid }) => {
      await sandbox.fs.readdir('/tmp');
      await new Promise((resolve) => setTimeout(resolve, delayOf(pid)));
    };
    await using sandbox = await Sandbox.create({ deterministic: true, onExec });
    return (await sandbox.exec('for i in 1 2 3 4; do date +$i:%N & done; wait')).stdout;
  };
  expect(await run((pid) => (pid % 2) * 30)).toBe(await run((pid) => (1 - (pid % 2)) * 30));
});

test.each([true, false])(
  'an onExec that throws refuses the program and fails the call (workers: %s)',
  async (workers) => {
    await using runtime = new Runtime({ workers });
    const cause = new Error('no policy');
    const sandbox = await runtime.create({ files: { f: '' }, onExec: () => Promise.reject(cause) });
    const failure = { code: 'ABORTED', message: 'onExec threw: no policy', cause };
    const session = await sandbox.session('s');
    await expect(sandbox.exec('echo a; rm f')).rejects.toMatchObject({ ...failure, result: { stdout: 'a\n' } });
    await expect(session.exec('x=1; rm f || true')).rejects.toMatchObject(failure);
    await expect(sandbox.spawn('rm', ['f']).then((execution) => execution.wait())).rejects.toMatchObject(failure);
    expect((await session.exec('echo $x *')).stdout).toBe('1 f\n');
  },
);

test('a copy of a waiting process asks again, and the answers stay apart', async () => {
  const asked = deferred();
  const answers = [];
  const onExec = ({ file }) => {
    if (file !== '/usr/bin/rm') return true;
    asked.resolve();
    return new Promise((resolve) => answers.push(resolve));
  };
  await using sandbox = await Sandbox.create({ files: { f: '' }, onExec });
  await (await sandbox.session('s')).exec('rm f 2> /dev/null &');
  await asked.promise;
  await using fork = await sandbox.fork({ live: true });
  const snapshot = await sandbox.snapshot({ live: true });
  await using refusing = await Sandbox.create({ snapshot, onExec: () => false });
  await using unsupervised = await Sandbox.create({ snapshot });
  await expect.poll(() => answers.length).toBe(2);
  answers[0](false);
  answers[1](true);
  const outcome = async (copy) => (await (await copy.session('s')).exec('wait $!; echo $? *')).stdout;
  const outcomes = await Promise.all([sandbox, fork, refusing, unsupervised].map(outcome));
  expect(outcomes).toEqual(['126 f\n', '0 *\n', '126 f\n', '0 *\n']);
});

test('an approval from before a restore does not start the program that asks after it', async () => {
  const answers = [];
  await using sandbox = await Sandbox.create({ onExec: () => new Promise((resolve) => answers.push(resolve)) });
  const session = await sandbox.session('s');
  await session.exec('ls 2> /dev/null &');
  await expect.poll(() => answers.length).toBe(1);
  await sandbox.restore(await sandbox.checkpoint());
  await expect.poll(() => answers.length).toBe(2);
  answers[0](true);
  await session.exec(':');
  answers[1](false);
  expect((await session.exec('wait $!')).exitCode).toBe(126);
});

test('onExec must be a function', async () => {
  await expect(Sandbox.create({ onExec: true })).rejects.toThrow(
    'the option onExec of Sandbox.create must be a function',
  );
});
