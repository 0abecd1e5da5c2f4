import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { Runtime, Sandbox, SandboxError } from 'hermitsh';
import { BoxRuntime, SimpleBox } from 'hermitsh/box';
import { bashTool, execTool } from 'hermitsh/tools';
import { Topics } from 'hermitsh/topics';
import { wasmerCommand } from 'hermitsh/wasmer';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { fuzzSettings } from '../support/fuzz.ts';
import { failureOf } from '../support/runtimes.ts';

describe('hermitsh/box', () => {
  test('a SimpleBox runs a program with exact arguments, and a failure is a result', async () => {
    await using box = new SimpleBox();
    expect(await box.exec('echo', 'a  b', '$HOME; *')).toEqual({ exitCode: 0, stdout: 'a  b $HOME; *\n', stderr: '' });
    expect(await box.exec('ls', '/missing')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('/missing'),
    });
    expect((await box.exec('no-such-program')).exitCode).toBe(127);
    await box.stop();
    await expect(box.exec('true')).rejects.toMatchObject({ code: 'DISPOSED' });
  });

  test('image takes a snapshot, and not a container image', async () => {
    await using first = new SimpleBox({ files: { note: 'kept\n' } });
    await using second = new SimpleBox({ image: await (await first.sandbox()).snapshot() });
    expect((await second.exec('cat', 'note')).stdout).toBe('kept\n');
    await using container = new SimpleBox({ image: 'debian:12' });
    await expect(container.exec('true')).rejects.toThrow('cannot run the container image "debian:12"');
  });

  test("a runtime's box gives executions that can be read, fed, killed and waited for", async () => {
    const runtime = BoxRuntime.withDefaultConfig();
    const box = await runtime.create({ files: { '/src/a': 'FIXME\n' } }, 'work');
    await expect(runtime.create({}, 'work')).rejects.toThrow('already a box named "work"');

    const search = await box.exec('grep', ['-r', 'FIXME', '/src', '/missing']);
    const [found, complaints] = [await search.stdout(), await search.stderr()];
    expect([await found.next(), await found.next(), await found.next()]).toEqual(['/src/a:FIXME', null, null]);
    expect(await complaints.next()).toBe('grep: /missing: No such file or directory');
    expect(await search.wait()).toEqual({ exitCode: 2, errorMessage: null });

    const cat = await box.exec('cat', []);
    expect(await cat.id()).toMatch(/^\d+$/);
    const input = await cat.stdin();
    await input.writeString('first');
    await input.write(Buffer.from([10]));
    expect(await (await cat.stdout()).next()).toBe('first');
    await cat.kill();
    expect((await cat.wait()).exitCode).toBe(137);

    await box.stop();
    await runtime.remove('work');
    await expect(runtime.remove('work')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });
});

describe('hermitsh/topics', () => {
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = await Sandbox.create({ files: { '/notes/a.md': '1\n2\n', '/notes/b.md': '1\n' } });
  });
  afterAll(() => sandbox.dispose());
  const reply = (cwd, output) => ({ ok: true, text: `exit: 0 | cwd: ${cwd}\n---\n${output}` });

  test("/exec runs the rest verbatim, afresh, in the document's folder or at home", async () => {
    const topics = new Topics(sandbox);
    expect(await topics.send('main', '/exec cd /tmp; x=1; echo $HOME')).toEqual(reply('/home/user', '/home/user\n'));
    expect(await topics.send('main', '/exec pwd; echo "x$x" >&2; echo 3')).toEqual(
      reply('/home/user', '/home/user\nx\n3\n'),
    );
    topics.document = '/notes/a.md';
    expect(await topics.send('main', '/exec for f in *.md; do wc -l "$f"; done')).toEqual(
      reply('/notes', '2 a.md\n1 b.md\n'),
    );
    expect(await topics.send('main', '/exec "pwd; ls"')).toMatchObject({ ok: false, code: 'EXIT_127' });
    for (const text of ['/exec', '/exec  ', '', '/execute x'])
      expect(await topics.send('main', text)).toMatchObject({ ok: false, code: 'COMMAND_UNSUPPORTED' });
  });

  test('a bash topic keeps its state until it is closed', async () => {
    const topics = new Topics(sandbox);
    const send = (text) => topics.send('bash:one', text);
    expect(await send('cd /tmp && x=kept; /bin/echo hi')).toEqual(reply('/tmp', 'hi\n'));
    expect(await send('echo $x')).toEqual(reply('/tmp', 'kept\n'));
    expect(await topics.send('bash:two', 'echo "[$x]"')).toEqual(reply('/home/user', '[]\n'));
    expect(await send('/help')).toMatchObject({
      code: 'EXIT_127',
      text: expect.stringContaining('/help: No such file'),
    });
    expect((await send('//help')).text).toContain('//close');
    expect((await send('//info')).text).toBe('topic: bash:one | cwd: /tmp | idle');
    expect((await send('//close')).ok).toBe(true);
    expect(await send('echo "[$x]"')).toEqual(reply('/home/user', '[]\n'));
  });

  test('set -e and exit end only a command, and a shell that is gone refuses the next', async () => {
    const topics = new Topics(sandbox);
    const send = (text) => topics.send('bash:strict', text);
    expect(await send('set -e; cd /tmp; x=kept; false')).toMatchObject({ code: 'EXIT_1' });
    expect(await send('exit 3')).toMatchObject({ code: 'EXIT_3' });
    expect(await send('echo $x')).toEqual(reply('/tmp', 'kept\n'));
    await send('kill -9 $$');
    topics.variables = { NEW: 'value' };
    expect((await send('//info')).text).toContain('ended');
    expect(await send('echo no')).toEqual({
      ok: false,
      code: 'NO_SHELL',
      text: expect.stringContaining('did not run'),
    });
    expect(await send('echo "[$x] $NEW"')).toEqual(reply('/home/user', '[] value\n'));
  });

  test('a variable that the shell refuses stops the command', async () => {
    const topics = new Topics(sandbox, { variables: { TARGET: 'old' } });
    await topics.send('bash:fixed', 'readonly TARGET');
    topics.variables.TARGET = 'new';
    await expect(topics.send('bash:fixed', 'echo $TARGET')).rejects.toThrow('readonly');
  });

  test('text goes to the command that is running, and //close stops that', async () => {
    const topics = new Topics(sandbox);
    const [asked] = await Promise.all([
      topics.send('bash:ask', 'read a; echo "got $a"'),
      topics.send('bash:ask', 'it'),
    ]);
    expect(asked).toEqual(reply('/home/user', 'got it\n'));
    const [stuck] = await Promise.all([topics.send('bash:ask', 'sleep 1000'), topics.send('bash:ask', '//close')]);
    expect(stuck).toMatchObject({ ok: false, code: 'DISPOSED' });
  });

  test('variables are exported in both modes, but for those that start with _', async () => {
    const topics = new Topics(sandbox, { variables: { SHOWN: "it's $1", _SECRET: 'x' } });
    const script = 'printenv SHOWN _SECRET LATER; true';
    expect(await topics.send('main', `/exec ${script}`)).toEqual(reply('/home/user', "it's $1\n"));
    expect(await topics.send('bash:vars', script)).toEqual(reply('/home/user', "it's $1\n"));
    topics.variables = { LATER: '$(id)' };
    expect(await topics.send('bash:vars', script)).toEqual(reply('/home/user', '$(id)\n'));
  });
});

test('every call refuses an option that it does not know, by name', async () => {
  await using runtime = new Runtime();
  const sandbox = await runtime.create();
  await sandbox.session('running');
  const typo = { misspelt: 1 };
  for (const call of [
    () => sandbox.fork(typo),
    () => sandbox.session('running', typo),
    () => bashTool(sandbox, typo),
    () => execTool(runtime, typo),
    () => execTool({ url: 'http://server.test', token: 't', ...typo }),
    () => new Topics(sandbox, typo),
    () => new SimpleBox(typo).exec('true'),
    () => BoxRuntime.withDefaultConfig().create(typo),
    () => wasmerCommand(new Uint8Array(), typo),
  ]) {
    const error = await failureOf(Promise.resolve().then(call));
    expect(error, `${call}`).toBeInstanceOf(SandboxError);
    expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringContaining('no option misspelt') });
  }
  expect(() => bashTool(sandbox, { session: '' })).toThrow('the option session of bashTool must be');
});

describe('execTool on a Runtime', () => {
  const runtime = new Runtime();
  const tool = execTool(runtime);
  const run = (cmd, more = {}) => tool.execute({ name: 'box', cmd, ...more });
  beforeAll(() => runtime.create({}, 'box'));
  afterAll(() => runtime.dispose());

  test('it runs one program, with no shell unless that is asked for', async () => {
    expect(await run('ls /home')).toEqual({ exitCode: 0, stdout: 'user\n', stderr: '', duration: expect.any(Number) });
    expect((await run('gawk -f -', { stdin: 'BEGIN { print 6 * 7 }' })).stdout).toBe('42\n');
    expect((await run('echo a > f | $HOME && *')).stdout).toBe('a > f | $HOME && *\n');
    expect((await run('bash -c "echo \\$HOME > /tmp/f && cat /tmp/f"')).stdout).toBe('/home/user\n');
  });

  test('it throws for an unknown name, a timeout and bad input', async () => {
    await expect(run('true', { name: 'other' })).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await expect(run('sleep 1000', { timeoutMs: 50 })).rejects.toMatchObject({ code: 'TIMEOUT' });
    await expect(run('echo "open')).rejects.toThrow('ends inside quotes');
    await expect(run(' ')).rejects.toThrow('at least one word');
    await expect(tool.execute({ name: 'box', command: 'ls' })).rejects.toThrow('no parameter command; cmd must be');
  });

  test('it splits words as native bash does', async () => {
    const part = fc.constantFrom(
      ' ',
      '\t',
      'a',
      'é',
      "''",
      `'$"\\ '`,
      '""',
      `"'\\$\\"\\\\\\a "`,
      '\\ ',
      '\\\n',
      '"\\\n"',
      "\\'",
    );
    const check = async (parts) => {
      const line = `printf '<%s>' x${parts.join('')}`;
      expect((await run(line)).stdout).toBe(execFileSync('bash', ['-c', line], { encoding: 'utf8' }));
    };
    await fc.assert(fc.asyncProperty(fc.array(part, { maxLength: 12 }), check), fuzzSettings(40));
  });
});
