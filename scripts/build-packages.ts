// Fills packages/NAME/dist from the optional port of the same name. With no names, it builds all but the extras.

import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, copyFileSync, readdirSync, readFileSync } from 'node:fs';
import type { PortManifest } from '../src/programs/manifest.ts';
import { withBuilds } from './builds.ts';
import { EXTRAS } from './extras.ts';
import { writeProgramModules } from './program-modules.ts';
import { writeSbom } from './sbom.ts';

/** The notices of the npm packages that are built into a port. Only node has some, in its runtime's folder. */
function librariesNotices(folder: string, { trees }: PortManifest): string {
  const runtime = trees['/usr/lib/node'];
  return runtime ? execFileSync('tar', ['-xzOf', `${folder}/${runtime}`, 'LICENSES'], { encoding: 'utf8' }) : '';
}

const usual = readdirSync('packages').filter((name: string): boolean => !EXTRAS.includes(name));
const names = process.argv.length > 2 ? process.argv.slice(2) : usual;
const { status } = spawnSync('npm', ['run', '-s', 'build:programs', ...names], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

for (const name of names) {
  const root = `packages/${name}`;
  const folder = `${root}/dist`;
  const port = withBuilds(JSON.parse(readFileSync(`${folder}/port.json`, 'utf8')), folder);
  const notices = librariesNotices(folder, port);
  writeProgramModules(root, { owner: `@hermitsh/${name}`, folder: 'dist' }, port);
  writeSbom(root, [port], notices);
  copyFileSync('src/platform/program.d.ts', `${folder}/index.d.ts`);
  appendFileSync(`${folder}/COPYRIGHT`, readFileSync('dist/programs/libc/COPYRIGHT', 'utf8') + notices);
}
