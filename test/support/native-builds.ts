/** What the oracle needs and Debian 12 has no package of. */
import { cpSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CORES, filesIn, stage } from '../../wasm/driver/cache.ts';
import { installPackages } from '../../wasm/driver/debian.ts';
import { sourceStage, treeOf } from '../../wasm/driver/sources.ts';
import jq from '../../wasm/ports/jq/recipe.ts';
import { NATIVE_BUILDS } from './native.ts';

/** Debian 13's jq, from the same source as ours but without our patch. */
const source = sourceStage(jq.source);
const BUILD_JQ = [
  `cp -a ${treeOf(source)} tree; cd tree; ${jq.prepare.join('; ')}`,
  'cd tree; ./configure --disable-maintainer-mode --disable-docs --disable-shared CFLAGS=-O2; make',
  'mkdir bin; mv tree/jq bin; rm -r tree',
];
const nativeJq = stage({
  owner: 'oracle',
  step: 'jq',
  inputs: BUILD_JQ,
  needs: [source],
  run: (folder, log) => log.shell(BUILD_JQ, folder, { MAKEFLAGS: `-j${CORES}` }),
});

/** Debian generates no locale by default. */
const GENERATE_ENGLISH = ['mkdir locales; localedef -i en_US -f UTF-8 locales/en_US.utf8'];
const english = stage({
  owner: 'oracle',
  step: 'locale',
  inputs: GENERATE_ENGLISH,
  run: (folder, log) => log.shell(GENERATE_ENGLISH, folder),
});

export async function installNativeBuilds() {
  await installPackages([...jq.tools, 'gcc', 'libc6-dev', 'make', 'dpkg-dev', 'libonig-dev', 'locales']);
  for (const built of [nativeJq, english]) {
    await built.ready();
    for (const name of filesIn(built.path)) {
      // Other test runs may be using it, so each file is replaced in one step.
      const target = join(NATIVE_BUILDS, name);
      mkdirSync(dirname(target), { recursive: true });
      cpSync(join(built.path, name), `${target}.${process.pid}`);
      renameSync(`${target}.${process.pid}`, target);
    }
  }
}
