// Fills packages/NAME/dist from the optional port of the same name. With no names, it builds every package.

import { spawnSync } from 'node:child_process';
import { appendFileSync, copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { writeProgramModules } from './program-modules.ts';

const names = process.argv.length > 2 ? process.argv.slice(2) : readdirSync('packages');
const { status } = spawnSync('npm', ['run', '-s', 'build:programs', ...names], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

for (const name of names) {
  const folder = `packages/${name}/dist`;
  writeProgramModules(folder, JSON.parse(readFileSync(`${folder}/port.json`, 'utf8')));
  copyFileSync('src/platform/program.d.ts', `${folder}/index.d.ts`);
  appendFileSync(`${folder}/COPYRIGHT`, readFileSync('dist/programs/libc/COPYRIGHT'));
}
