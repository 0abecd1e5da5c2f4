import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import node from '@hermitsh/node';
import { Sandbox } from 'hermitsh';
import { afterAll, expect, test } from 'vitest';
import { EXPRESS_APP, NODE_MODULES, NODE_ON_PATH, startRegistry } from './registry.ts';

const registry = await startRegistry();
afterAll(() => registry.close());

const FILES = {
  'messy.js': 'const a={b:[1,2,3],"c":async(x)=>{for(const y of x)await y}};export default class extends a{#p=`${a}`}',
  'messy.css': 'a{color:RED;margin:0 0 0 0}@media (min-width:1px){b{top:0}}',
  'notes.md': '# Tïtle\n* one\n* [two](http://a/b)\n\n|a|b|\n|-|-|\n|`1`|_2_|\n',
  'typed.ts': 'enum E { A }\nexport const first = <T,>(all: T[]): T => all[E.A];\nconst wrong: string = first([1]);\n',
};

/** Each package, a sign that it did its work, and its commands. */
const PACKAGES = [
  ['semver', '1.10.0', ['semver/bin/semver.js 1.2.3 2.0.0-rc.1 1.10.0 -r ^1', 'semver/bin/semver.js nonsense']],
  ['marked', '<table>', ['marked/bin/marked.js < notes.md', 'marked/bin/marked.js -i notes.md -o out && cat out']],
  [
    'prettier',
    'b: [1, 2, 3]',
    ['prettier/bin/prettier.cjs messy.js messy.css notes.md', 'prettier/bin/prettier.cjs --check messy.css'],
  ],
  [
    'tsc',
    'error TS2322',
    ['typescript/bin/tsc --strict --declaration --lib es5 --skipLibCheck typed.ts; cat typed.js typed.d.ts'],
  ],
] as const;

test.each(PACKAGES)(
  '%s prints what it prints under Node',
  async (_, sign, commands) => {
    const script = [NODE_ON_PATH, ...commands.map((command) => `'${NODE_MODULES}'/${command}; echo "status $?"`)].join(
      '\n',
    );
    const cwd = fs.mkdtempSync(join(tmpdir(), 'packages-'));
    for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(join(cwd, name), text);
    const { stdout, stderr, status } = spawnSync('bash', ['--norc', '-c', script], {
      cwd,
      env: { PATH: '/usr/bin:/bin' },
      encoding: 'utf8',
    });
    fs.rmSync(cwd, { recursive: true });
    expect(stdout).toContain(sign);

    const mounts = { [NODE_MODULES]: { fs, root: NODE_MODULES } };
    await using sandbox = await Sandbox.create({ programs: { node }, files: FILES, mounts });
    expect(await sandbox.exec(script, { stripAnsi: false })).toEqual({ stdout, stderr, exitCode: status });
  },
  300_000,
);

test('Express installs, starts from the shell and serves its page', async () => {
  await registry.publishInstalled('express');
  await using sandbox = await Sandbox.create({
    programs: { node },
    files: EXPRESS_APP,
    env: { npm_config_registry: registry.url },
    network: { allow: [registry.url] },
  });
  let streamed = '';
  const installed = await sandbox.exec('npm install', { cwd: '/app', onStdout: (chunk) => (streamed += chunk) });
  expect(installed).toEqual({ stdout: streamed, stderr: '', exitCode: 0 });
  expect(streamed).toMatch(/added \d+ packages/);

  const opened = new Promise<number>((resolve) => sandbox.onPortOpen(resolve));
  await sandbox.startShell({ onOutput() {} });
  sandbox.shellExec('cd /app');
  sandbox.shellExec('npm run dev');
  const port = await opened;
  expect(await (await sandbox.fetch(port, '/')).text()).toBe('<h1>Hello from Express</h1>');
  expect(await (await sandbox.fetch(port, '/note.txt')).text()).toBe('a static file');
  const post = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"a":"é"}' };
  expect(await (await sandbox.fetch(port, '/echo/7?b=1', post)).json()).toEqual([{ a: 'é' }, { b: '1' }, '7']);
  expect((await sandbox.fetch(port, '/absent')).status).toBe(404);

  const blocking = sandbox.exec('PORT=3001 node server.js', { cwd: '/app', timeoutMs: 2000 });
  await expect(blocking).rejects.toMatchObject({ code: 'TIMEOUT' });
});
