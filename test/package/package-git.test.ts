import { cpSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newProject, ROOT, run } from './consumer.ts';

function temporary() {
  const folder = newProject();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A repository with nothing installed or built. */
async function freshClone() {
  const repository = temporary();
  const isSource = (path: string) => !['.git', 'node_modules', 'dist'].includes(basename(path));
  cpSync(ROOT, repository, { recursive: true, filter: isSource });
  const commit = 'git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test';
  await run(repository, 'sh', '-c', commit);
  return repository;
}

test('in a fresh clone, a script installs and builds what it needs', { timeout: 1_800_000 }, async () => {
  const folder = join(await freshClone(), 'packages/sqlite');
  const [{ files }] = JSON.parse(await run(folder, 'npm', 'pack', '--dry-run', '--json', '--prefer-offline'));
  expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining(['dist/sqlite3.wasm', 'dist/index.js']));
});

test('every script begins with that', () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  for (const script of Object.values(scripts))
    expect(script).toMatch(/^(npm run -s |bash scripts\/(ensure|setup)\.sh)/);
});

test('an install from a git URL builds the programs, and runs', { timeout: 1_800_000 }, async () => {
  const [repository, project] = [await freshClone(), temporary()];
  await run(project, 'npm', 'install', '--no-audit', '--prefer-offline', `git+file://${repository}`);
  cpSync(join(ROOT, 'test/package/main-job.js'), join(project, 'main.js'));
  expect(await run(project, 'node', 'main.js')).toBe('42\n09\n42\n09\n\n');
});
