import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { generateText, stepCountIs } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { Runtime, Sandbox } from 'hermitsh';
import { bashTool, execTool } from 'hermitsh/tools';
import { afterAll, expect, test } from 'vitest';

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
  expect(seen[0].value.stdout).toMatch(/^1\n2\n3\n\n\[\.\.\. 3881 of 3893 characters left out.*\]\n\n1000\n$/);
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

test("hermitsh mcp serves a sandbox to the SDK's client", async () => {
  const client = new Client({ name: 'test', version: '1' });
  const args = ['dist/cli.js', 'mcp', '--mount', `${scratch}:/work:rw`, '--mount', 'docs:/docs', '--cwd', '/work'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  const call = (input, options?) => client.callTool({ name: 'bash', arguments: input }, undefined, options);
  try {
    expect((await client.listTools()).tools).toMatchObject([
      { name: 'bash', description: expect.stringMatching(/ \/work\. .* \/docs, but changes there do not reach/) },
    ]);
    await call({ command: 'x=kept; echo hi > made' });
    expect(readFileSync(join(scratch, 'made'), 'utf8')).toBe('hi\n');
    await expect(call({ command: 'sleep 1000', timeoutMs: 1e6 }, { timeout: 300 })).rejects.toThrow('timed out');
    expect((await call({ command: 'exit 3' })).structuredContent.exitCode).toBe(3);
    const { content, isError } = await call({ command: 'echo $x; false' });
    expect([JSON.parse(content[0].text), isError]).toEqual([
      { stdout: 'kept\n', stderr: '', exitCode: 1, cwd: '/work' },
      false,
    ]);
    expect((await call({ command: 'seq 100000' })).structuredContent.stdout).toContain('characters left out');
    await call({ command: 'kill -9 $$' });
    expect(await call({ command: 'rm made' })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('did not run') }],
    });
    expect(await call({})).toMatchObject({ isError: true, content: [{ text: 'command must be a string' }] });
  } finally {
    await client.close();
  }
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
