import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { contentOf, stage } from '../../wasm/driver/cache.ts';
import { ENV, newProject, ROOT, run } from './consumer.ts';

const MANIFEST = join(ROOT, 'test/package/old-vitest');

const oldest = stage({
  owner: 'old-vitest',
  step: 'install',
  inputs: contentOf(MANIFEST),
  brief: true,
  async run(folder, log) {
    cpSync(MANIFEST, folder, { recursive: true });
    await log.run(['npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund'], folder, ENV);
  },
});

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
  symlinkSync(join(ROOT, 'dist/node.js'), join(hermitsh, 'dist/node.js'));
  symlinkSync(join(home, 'node_modules/vitest'), join(project, 'node_modules/vitest'));
  cpSync(join(ROOT, 'test/package/sandbox-options.js'), join(project, 'options.test.js'));
  expect(await run(project, 'node', 'node_modules/vitest/vitest.mjs', 'run')).toMatch(/Tests +4 passed \(4\)/);
});
