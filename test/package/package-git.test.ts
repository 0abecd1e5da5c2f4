import { cpSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newProject, ROOT, run } from './consumer.ts';

test('an install from a git URL builds the programs, and runs', { timeout: 1_800_000 }, async () => {
  const [repository, project] = [newProject(), newProject()];
  onTestFinished(() => {
    for (const folder of [repository, project]) rmSync(folder, { recursive: true });
  });
  const isSource = (path: string) => !['.git', 'node_modules', 'dist'].includes(basename(path));
  cpSync(ROOT, repository, { recursive: true, filter: isSource });
  const commit = 'git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test';
  await run(repository, 'sh', '-c', commit);

  await run(project, 'npm', 'install', '--no-audit', '--prefer-offline', `git+file://${repository}`);
  cpSync(join(ROOT, 'test/package/main-job.js'), join(project, 'main.js'));
  expect(await run(project, 'node', 'main.js')).toBe('42\n09\n42\n09\n\n');
});
