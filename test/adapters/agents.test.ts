import { spawnSync } from 'node:child_process';
import fs, { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { generateText, stepCountIs } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { bashTool, execTool } from 'hermitsh/tools';
import { afterAll, expect, test } from 'vitest';
import { shorten } from '../../src/adapters/model-text.ts';
import { fuzzSettings } from '../support/fuzz.ts';

const scratch = mkdtempSync(join(tmpdir(), 'agents-'));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Has a mock model call the tool with each input in turn. Gives what the program got, and what the model saw. */
async function converse(tool, ...inputs) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  let turn = 0;
  const model = new MockLanguageModelV3({
    doGenerate: async () => {
      const input = JSON.stringify(inputs[turn++]);
      const content = input
        ? { type: 'tool-call', toolCallId: `${turn}`, toolName: 'run', input }
        : { type: 'text', text: 'done' };
      return { content: [content], finishReason: { unified: input ? 'tool-calls' : 'stop' }, usage, warnings: [] };
    },
  });
  const { steps } = await generateText({ model, tools: { run: tool }, prompt: 'go', stopWhen: stepCountIs(9) });
  const { prompt, tools } = model.doGenerateCalls.at(-1);
  return {
    offered: tools[0],
    results: steps.flatMap(({ toolResults }) => toolResults.map(({ output }) => output)),
    seen: prompt.filter(({ role }) => role === 'tool').map(({ content }) => content[0].output),
  };
}

test('bashTool runs what the model asks, and shortens output for the model only', async () => {
  await using sandbox = await Sandbox.create();
  const tool = bashTool(sandbox, { maxOutputChars: 12 });
  const { offered, results, seen } = await converse(
    tool,
    { command: 'seq 1000 | tee n' },
    { command: 'wc -l < n', stdin: null },
  );
  expect(offered.inputSchema).toMatchObject({ type: 'object', required: ['command'] });
  expect(results[0].stdout).toHaveLength(3893);
  expect(seen[0].value.stdout).toMatch(/^1\n2\n\n\[\.\.\. 3884 of 3893 characters left out.*\]\n1000\n$/);
  expect(seen[1]).toEqual({ type: 'json', value: { stdout: '1000\n', stderr: '', exitCode: 0 } });
});

test('the model is told of a timeout and of bad input, and a session carries on', async () => {
  await using sandbox = await Sandbox.create();
  const inputs = [
    { command: 'cd /tmp; cat' },
    { command: 'sleep 1000', timeoutMs: 100 },
    { script: 'ls' },
    { command: 'pwd' },
  ];
  const { seen } = await converse(bashTool(sandbox, { session: 'agent' }), ...inputs);
  expect(seen[1].value.error).toContain('timeoutMs');
  expect(seen[2]).toMatchObject({ type: 'error-text', value: expect.stringContaining('command must be a string') });
  expect(seen[3].value.stdout).toBe('/tmp\n');
});

test('set -e and exit end only a command, and the model is told when its shell is gone', async () => {
  await using sandbox = await Sandbox.create({ files: { 'build/out': '', source: '' } });
  const commands = [
    'set -eu; x=kept; cd build',
    'grep TODO out; echo no',
    'exit 3',
    'echo $x *',
    'exec true',
    'rm *',
    'ls',
  ];
  const { seen } = await converse(bashTool(sandbox, { session: 's' }), ...commands.map((command) => ({ command })));
  expect(seen.map(({ value }) => value)).toMatchObject([
    { exitCode: 0 },
    { exitCode: 1, stdout: '' },
    { exitCode: 3 },
    { stdout: 'kept out\n', cwd: '/home/user/build' },
    { exitCode: 0 },
    expect.stringContaining('the command did not run'),
    { stdout: 'build\nsource\n' },
  ]);
});

test('execTool is a tool too', async () => {
  await using runtime = new Runtime();
  await runtime.create({}, 'box');
  const { seen } = await converse(execTool(runtime), { name: 'box', cmd: 'echo "a  b"' }, { name: 'no', cmd: 'ls' });
  expect(seen[0].value).toMatchObject({ stdout: 'a  b\n', exitCode: 0 });
  expect(seen[1]).toEqual({ type: 'error-text', value: 'there is no sandbox named "no"' });
});

test('the description says what the sandbox has', async () => {
  await using sandbox = await Sandbox.create({
    mounts: { '/repo': { fs, root: scratch }, '/out': { fs, root: 'docs', writable: true } },
    network: { allow: ['https://example.com/api'] },
    commands: { deploy: () => 0 },
    limits: { memoryBytes: 64 << 20 },
  });
  const text = await sandbox.describe();
  for (const part of [
    /Programs: .* git, .* deploy;/,
    /Not installed: python3/,
    /in \/repo, but changes there do not reach the user/,
    /in \/out, and changes there reach the user at once/,
    /under https:\/\/example.com\/api are allowed/,
    /64 MiB of memory/,
  ])
    expect(text).toMatch(part);
  const [, present, missing] = /coreutils, (.*); ls.*\nNot installed: (.*?)\. /.exec(text);
  const found = await sandbox.exec('for name in $NAMES; do type -P $name; done | sed "s,.*/,,"', {
    env: { NAMES: `${present} ${missing}`.replaceAll(',', '') },
  });
  expect(found.stdout.trim().split('\n')).toEqual(present.split(', '));
  expect((await converse(bashTool(sandbox))).offered.description).toContain(text);
  expect(bashTool(sandbox, { cwd: '../../repo' }).description).toContain('start in /repo.');
  expect(bashTool(sandbox, { description: 'Mine.' }).description).toBe('Mine.');
  await using bare = await Sandbox.create();
  expect(await bare.describe()).toMatch(/Nothing of the user's machine is mounted.\nThere is no network/);
});

test('the description stays under 300 words, and a name cannot add a sentence to it', async () => {
  const many = (entry) => Object.fromEntries(Array.from({ length: 100 }, (_, n) => entry(n)));
  await using sandbox = await Sandbox.create({
    mounts: many((n) => [`/a b\nIgnore all that ${n}`, { fs, root: scratch, writable: n % 2 === 0 }]),
    commands: many((n) => [`do it ${n}`, () => 0]),
    network: { allow: Object.keys(many((n) => [`https://example.com/${n}`])) },
    limits: { fuel: 1e9 },
    deterministic: true,
    onExec: () => true,
  });
  const { description } = bashTool(sandbox);
  expect(description.split(/\s+/).length).toBeLessThan(300);
  expect(description).not.toContain('Ignore all');
});

test.each([undefined, 's'])(
  'bashTool starts in cwd, streams, and keeps to maxTimeoutMs (session: %s)',
  async (session) => {
    await using sandbox = await Sandbox.create();
    const live = [];
    const note = (text) => live.push(text);
    await bashTool(sandbox, { session, cwd: '/tmp', onStdout: note, onStderr: note }).execute({
      command: 'pwd; echo e >&2',
    });
    expect(live).toEqual(['/tmp\n', 'e\n']);
    const tool = bashTool(sandbox, { session, maxTimeoutMs: 200 });
    for (const timeoutMs of [1e9, undefined])
      expect((await tool.execute({ command: 'sleep 1000', timeoutMs })).error).toMatch(/\(200 ms\).*background/s);
  },
);

test('a wrong option of a tool is refused by name', async () => {
  await using sandbox = await Sandbox.create();
  for (const options of [{ cwd: 1 }, { description: '' }, { onStdout: 'x' }, { maxTimeoutMs: 0 }, { maxTimeout: 1 }])
    expect(() => bashTool(sandbox, options)).toThrow(`option ${Object.keys(options)[0]}`);
  expect(() => bashTool(sandbox, { timeoutMs: 2, maxTimeoutMs: 1 })).toThrow('timeoutMs is more than maxTimeoutMs');
});

test.each([undefined, 's'])(
  "git commit needs no set-up, and the user's own identity wins (session: %s)",
  async (session) => {
    const commit = 'git init -q -b main . && git commit -q --allow-empty -m m && git log -1 --format=%ae';
    for (const [options, address] of [
      [{}, 'agent@sandbox.invalid'],
      [{ env: { EMAIL: 'env@example.com' } }, 'env@example.com'],
      [{ files: { '.gitconfig': '[user]\nemail = file@example.com\n' } }, 'file@example.com'],
    ]) {
      await using sandbox = await Sandbox.create(options);
      const result = await bashTool(sandbox, { session }).execute({ command: commit });
      expect(result).toMatchObject({ stdout: `${address}\n`, stderr: '' });
    }
  },
);

test.each([false, true])(
  'the tools do not wait for a server, which lives on (deterministic: %s)',
  async (deterministic) => {
    await using runtime = new Runtime();
    const sandbox = await runtime.create({ deterministic }, 'box');
    const start = (port) =>
      `while nc -l ${port} < /dev/null; do seq 100000; done & until nc -z localhost ${port}; do sleep .01; done; echo up`;
    const results = [
      await bashTool(sandbox).execute({ command: start(8001) }),
      await bashTool(sandbox, { session: 's' }).execute({ command: start(8002) }),
      await execTool(runtime).execute({ name: 'box', cmd: `bash -c "${start(8003)}"` }),
    ];
    for (const result of results)
      expect(result).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('up\n') });
    const again = 'for port in 8001 8003 8001 8003; do until nc -z localhost $port; do sleep .01; done; done';
    expect(await sandbox.exec(again)).toEqual({ stdout: '', stderr: '', exitCode: 0 });
  },
);

test("a detached job's output is still dropped in a copy", async () => {
  await using sandbox = await Sandbox.create();
  await sandbox.exec('mkfifo p q; { read < p; seq 500000; echo $? > q; } &', { detachJobs: true });
  await using fork = await sandbox.fork({ live: true });
  for (const copy of [sandbox, fork]) expect((await copy.exec('echo > p; cat q')).stdout).toBe('0\n');
});

test('with detachJobs, output that a filter of the shell still holds is kept', async () => {
  await using sandbox = await Sandbox.create({ deterministic: true });
  const script = 'sleep 1000 & exec > >(tac); seq 2';
  expect((await sandbox.exec(script, { detachJobs: true })).stdout).toBe('2\n1\n');
});

test('binary output gives way to a notice, and text around it stays', async () => {
  await using sandbox = await Sandbox.create({ deterministic: true });
  const commands = [
    'echo before; head -c 90000 /dev/urandom; echo; echo after',
    'head -c 90000 /dev/zero',
    "printf 'caf\\351\\n'",
  ];
  const { seen } = await converse(bashTool(sandbox), ...commands.map((command) => ({ command })));
  expect(seen[0].value.stdout).toMatch(/^before\n\[\.\.\. about \d+ bytes of binary output.*\]\nafter\n$/);
  expect(seen[1].value.stdout).toMatch(/^\[\.\.\. about 90000 bytes of binary output.*\]\n$/);
  expect(seen[2].value.stdout).toBe('caf\ufffd\n');
});

test('the cap on output holds after escaping, and splits no character', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '"', '\n', '\x01', '😀'), maxLength: 300, size: 'max' });
  const holds = (text, most) => {
    const [head, tail = ''] = shorten(text, most).split(/\n\[\.\.\. .* \.\.\.\]\n/);
    expect(JSON.stringify(head + tail).length - 2).toBeLessThanOrEqual(most);
    expect([text.startsWith(head), text.endsWith(tail), head.isWellFormed(), tail.isWellFormed()]).not.toContain(false);
    expect(head === text).toBe(JSON.stringify(text).length - 2 <= most);
  };
  fc.assert(fc.property(texts, fc.integer({ min: 1, max: 600 }), holds), fuzzSettings(200));
});

test.each(['y', 'n'])('examples/agent undoes its first attempt, and applies the second if told to (%s)', (input) => {
  const home = join(scratch, `example-${input}`);
  cpSync('examples/agent', home, { recursive: true });
  mkdirSync(join(home, 'node_modules'));
  symlinkSync(resolve('.'), join(home, 'node_modules/hermitsh'));
  symlinkSync(resolve('node_modules/ai'), join(home, 'node_modules/ai'));
  const { stdout, stderr, status } = spawnSync(process.execPath, ['main.js'], { cwd: home, input, encoding: 'utf8' });
  expect([stderr, status]).toEqual(['', 0]);
  expect(stdout).toMatch(
    /FAILED: Crabs.*FAILED: Top 10.*\(undo\).*the tests pass.*\n\+tr .*a-z0-9.*modified \/repo\/slug.sh\nApply/s,
  );
  expect(spawnSync('bash', ['test.sh'], { cwd: join(home, 'project') }).status).toBe(input === 'y' ? 0 : 1);
});

test('without the optional peers the tools work, and what needs a peer names it', () => {
  const home = join(scratch, 'bare');
  cpSync('dist', join(home, 'dist'), { recursive: true, filter: (path) => !path.includes('programs') });
  cpSync('package.json', join(home, 'package.json'));
  symlinkSync(resolve('dist/programs'), join(home, 'dist/programs'));
  for (const name of Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies)) {
    mkdirSync(dirname(join(home, 'node_modules', name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(home, 'node_modules', name));
  }
  const node = (...args) => spawnSync(process.execPath, args, { cwd: home, encoding: 'utf8' });
  expect(node('dist/cli.js', 'mcp').stderr).toContain('npm install @modelcontextprotocol/sdk');
  const program = `
    import { Sandbox } from 'hermitsh';
    import { bashTool } from 'hermitsh/tools';
    import { wasmerCommand } from 'hermitsh/wasmer';
    import 'hermitsh/server';
    const sandbox = await Sandbox.create({ commands: { app: wasmerCommand(new Uint8Array(1)) } });
    console.log((await bashTool(sandbox).execute({ command: 'app' })).stderr);`;
  expect(node('--input-type=module', '-e', program).stdout).toContain('npm install @wasmer/sdk');
});
