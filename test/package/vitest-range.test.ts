import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installed, newProject, ROOT, run } from './consumer.ts';

const oldest = installed('old-vitest', join(ROOT, 'test/package/old-vitest'));

test.each([
  ['oldest', oldest.path],
  ['newest', ROOT],
])('sandboxOptions holds on the %s vitest', { timeout: 300_000 }, async (_, home) => {
  await oldest.ready();
  const project = newProject();
  onTestFinished(() => rmSync(project, { recursive: true }));
  // The adapter is copied, so that it finds the project's vitest and not the checkout's.
  const hermitsh = join(project, 'node_modules/hermitsh');
  mkdirSync(join(hermitsh, 'dist'), { recursive: true });
  for (const path of ['package.json', 'dist/lib']) cpSync(join(ROOT, path), join(hermitsh, path), { recursive: true });
  for (const path of ['dist/node.js', 'dist/core-node.js']) symlinkSync(join(ROOT, path), join(hermitsh, path));
  symlinkSync(join(home, 'node_modules/vitest'), join(project, 'node_modules/vitest'));
  cpSync(join(ROOT, 'test/package/sandbox-options.js'), join(project, 'options.test.js'));
  expect(await run(project, 'node', 'node_modules/vitest/vitest.mjs', 'run')).toMatch(/Tests +5 passed \(5\)/);
});
