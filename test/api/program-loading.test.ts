import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Runtime, Sandbox } from 'hermitsh';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failureOf } from '../support/runtimes.ts';
import { serveFolder } from '../support/static-server.ts';

const FOLDER = 'dist/programs';
const PAGE = '<!DOCTYPE html>\n<title>Home</title>';

async function failure(assetsUrl: string, script: string, programs = {}) {
  await using runtime = new Runtime({ assetsUrl });
  const error = await failureOf((await Sandbox.create({ runtime, programs })).exec(script));
  expect(error.code).toBe('NOT_FOUND');
  return error.message;
}

async function serve(pages = {}) {
  const server = await serveFolder(FOLDER, { pages });
  onTestFinished(server.close);
  return server;
}

describe.each([
  ['a program', 'sed/sed.wasm', 'sed 1d'],
  ['a script', 'gzip/zcat.bin', 'zcat --version'],
  ['a folder', 'tzdata/zoneinfo.tree.bin', 'ls /usr/share/zoneinfo'],
])('%s that cannot be loaded fails the call with its URL', (_, path, script) => {
  test('when a web page comes in its place', async () => {
    const { url } = await serve({ [`/${path}`]: PAGE });
    expect(await failure(url, script)).toContain(`${url}${path}: a web page came in its place`);
  });

  test('when it is cut short', async () => {
    const { url } = await serve({ [`/${path}`]: readFileSync(`${FOLDER}/${path}`).subarray(0, 500) });
    expect(await failure(url, script)).toContain(`${url}${path}: `);
  });
});

test('so does a program that is not there, on a server or on disk, or whose server has gone', async () => {
  const { url, close } = await serve();
  expect(await failure(`${url}none/`, 'true')).toContain(`${url}none/bash/bash.wasm: the server answered 404`);
  await close();
  expect(await failure(url, 'true')).toContain(`${url}bash/bash.wasm: `);
  const missing = pathToFileURL(`${FOLDER}/none`).href;
  expect(await failure(missing, 'true')).toContain(`${missing}/bash/bash.wasm: ENOENT`);
});

test('and a program of your own', async () => {
  const { url } = await serve({ '/mine.wasm': PAGE });
  const mine = new URL('mine.wasm', url);
  expect(await failure(url, 'mine', { mine })).toContain(`${mine}: a web page came in its place`);
});

test('in a shell, where no call can fail, the terminal says which program could not be loaded', async () => {
  await using runtime = new Runtime({ assetsUrl: (await serve({ '/sed/sed.wasm': PAGE })).url });
  let shown = '';
  const shell = await (await runtime.create()).startShell({ onOutput: (text) => (shown += text) });
  shell.write('sed 1d; exit\r');
  expect(await shell.closed).toEqual({ exitCode: 126 });
  expect(shown).toContain('hermitsh: could not load sed/sed.wasm; check the connection');
});

test("V8 accepts the worker's bytecode, in the Node that built it", () => {
  const probe = `const threads = require('node:worker_threads');
    threads.Worker = function (_, { workerData }) {
      console.log(new (require('node:vm').Script)(...workerData).cachedDataRejected);
      process.exit();
    };
    import('hermitsh').then(({ Sandbox }) => Sandbox.create());`;
  expect(execFileSync(process.execPath, ['-e', probe], { env: {}, encoding: 'utf8' })).toBe('false\n');
});
