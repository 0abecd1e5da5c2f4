// Runs the code blocks of README.md and docs/. docs/architecture.md says how to write one that passes.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MockLanguageModelV3 } from 'ai/test';
import { Runtime, Sandbox } from 'hermitsh';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { webcOf } from '../adapters/wasmer/webc.ts';
import { startRegistry } from '../node/registry.ts';
import { assemble } from '../wasi/build.ts';
import { run, typeErrors } from './javascript.ts';
import { type Block, blocksOf, PAGES } from './pages.ts';

const ROOT = process.cwd();
const blocks = PAGES.flatMap(blocksOf);
const isJavaScript = ({ language }: Block) => /^[jt]sx?$/.test(language);

const registry = await startRegistry();
afterAll(() => registry.close());

/** Reads its input to the end, and writes nothing. */
const TOOL = new Uint8Array(
  assemble(`(module
    (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
    (memory (export "memory") 1)
    (data (i32.const 0) "\\10\\00\\00\\00\\00\\10\\00\\00")
    (func (export "_start")
      (loop $more
        (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
        (br_if $more (i32.load (i32.const 8))))))`),
);
/** The reader's own files, which an example finds in its working directory. */
const FILES = {
  'README.md': '# A project\n',
  'build.sh': 'ls /src\n',
  'tool.wasm': TOOL,
  'tool.webc': webcOf(TOOL, { tool: [] }),
};
const JSON_LIST = '[{"name":"b"},{"name":"a"}]';

/** Calls the tool `bash` once, and answers only if that worked. */
const model = new MockLanguageModelV3({
  doGenerate: async ({ prompt }) => {
    const reply = prompt.find(({ role }) => role === 'tool');
    if (reply) expect(reply.content[0].output.value).toMatchObject({ stdout: 'hi\n' });
    const call = { type: 'tool-call', toolCallId: '1', toolName: 'bash', input: '{"command":"echo hi"}' };
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
    const finishReason = { unified: reply ? 'stop' : 'tool-calls' };
    return { content: [reply ? { type: 'text', text: 'done' } : call], finishReason, usage, warnings: [] };
  },
});

const GIVEN = { Sandbox, Runtime, test, expect, afterAll, model, token: 'secret', registry: registry.url };
const GIVEN_TYPES = `
  declare module '@hermitsh/*' { const programs: import('hermitsh').ProgramPackage; export default programs; }
  declare const Sandbox: typeof import('hermitsh').Sandbox, Runtime: typeof import('hermitsh').Runtime;
  declare const sandbox: import('hermitsh').Sandbox, token: string, registry: string;`;

/** Gives the current test a folder of its own and a mock for the internet, and disposes of the sandboxes that it leaves. */
function isolate() {
  const folder = mkdtempSync(join(tmpdir(), 'docs-'));
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(folder, name), content);
  process.chdir(folder);
  const realFetch = fetch;
  vi.stubGlobal('fetch', async (url, init) =>
    String(url).startsWith(registry.url) ? realFetch(url, init) : new Response(JSON_LIST),
  );
  const create = vi.spyOn(Sandbox, 'create');
  onTestFinished(async () => {
    const made = create.mock.settledResults.filter(({ type }) => type === 'fulfilled');
    create.mockRestore();
    for (const { value } of made) await value.dispose();
    vi.unstubAllGlobals();
    process.chdir(ROOT);
    rmSync(folder, { recursive: true });
  });
}

async function runJavaScript({ code }: Block) {
  if (code.includes('express')) await registry.publishInstalled('express');
  isolate();
  const exported = await run(code, { ...GIVEN, sandbox: await Sandbox.create() });
  const handler = exported.POST ?? exported.default?.fetch;
  if (!handler) return;
  const response = await handler(new Request('http://localhost/', { method: 'POST', body: JSON_LIST }));
  expect([response.status, await response.text()]).toEqual([200, expect.stringMatching(/./)]);
}

/** Commands that build or install take minutes, and test/package runs them. Here, what they name must exist. */
function checkNames(text: string) {
  const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
  const paths = text.match(/\b(examples|test|bench)\/[\w./-]*\w/g) ?? [];
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
  if (!/\bcd /.test(text))
    for (const [, name] of text.matchAll(/npm run (?:-s )?([\w:]+)/g)) expect(Object.keys(scripts)).toContain(name);
}

async function runShell({ code }: Block) {
  if (/^(\w+=\S+ )*(npm|npx|docker|cd examples)\b/m.test(code)) return checkNames(code);
  isolate();
  if (/^hermitsh\b/m.test(code)) {
    const script = `hermitsh() { "$NODE" "$ROOT/dist/cli.js" "$@"; }\n${code}`;
    execFileSync('bash', ['--norc', '-ec', script], { env: { NODE: process.execPath, ROOT }, input: '' });
    return;
  }
  const sandbox = await Sandbox.create({ network: { allow: ['https://api.example.com'] } });
  const { exitCode, stderr } = await sandbox.exec(`set -eo pipefail\n${code}`);
  expect(exitCode, stderr).toBe(Number(/#.*status (\d+).*$/.exec(code)?.[1] ?? 0));
}

for (const block of blocks) {
  const { name, language, code, notRun } = block;
  // These are not programs: `text` is output or a setting, and `proto` describes a format.
  if (language === 'text' || language === 'proto') continue;
  if (notRun) {
    test(`${name} is not run, and is checked in another way`, () => {
      if (language === 'sh') execFileSync('bash', ['--norc', '-n'], { input: code });
      else if (!isJavaScript(block)) expect(notRun).toMatch(/\btest\/\S+\.ts/);
      checkNames(notRun);
    });
  } else if (isJavaScript(block) && /^(test|it)[.(]/m.test(code)) describe(name, () => run(code, GIVEN).then(() => {}));
  else if (isJavaScript(block)) test(name, () => runJavaScript(block));
  else if (language === 'sh') test(name, () => runShell(block));
  else if (language === 'json') test(name, () => void JSON.parse(code));
  else test(name, () => expect.fail('Put <!-- not run: REASON; see test/FILE.ts --> on the line above this block.'));
}

test('the JavaScript that is not run has the right types', () => {
  const unrun = blocks.filter((block) => block.notRun && isJavaScript(block));
  expect(typeErrors(unrun, GIVEN_TYPES)).toEqual([]);
});

test.for([
  '1 + 1; // 3',
  '({ a: 1 }); // { a: 2 }; and some words',
  "console.log('42\\n'); // 41",
  "const a = 'x'; // 'x'",
  '({ exitCode: 127 });',
  "import { Nothing } from 'hermitsh'; new Nothing();",
])('a wrong example fails: %s', (code) => expect(run(code, {})).rejects.toThrow());

test('a wrong type is found', () => {
  const block = { name: 'wrong', language: 'js', code: "await sandbox.exec('ls', { timeout: 1 });" };
  expect(typeErrors([block], GIVEN_TYPES)).toEqual([expect.stringContaining("'timeout' does not exist")]);
});
