/** C programs that print what system calls answer, built both for Linux and with our libc. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ProgramPackage, SandboxOptions } from 'hermitsh';
import { contentOf } from '../../wasm/driver/cache.ts';
import { installPackages } from '../../wasm/driver/debian.ts';
import { packaged } from '../../wasm/driver/package.ts';
import { inBin } from '../../wasm/driver/recipe.ts';
import { TOOLCHAIN_PACKAGES } from '../../wasm/driver/toolchain.ts';
import netcat from '../../wasm/ports/netcat/recipe.ts';
import { NATIVE_BUILDS } from './native.ts';

const HEADER = fileURLToPath(new URL('probe.h', import.meta.url));

/** Puts the program on the oracle's PATH, and gives the options that put it on a sandbox's. */
export async function buildProbe(file: URL): Promise<SandboxOptions> {
  const source = fileURLToPath(file);
  const name = basename(source, '.c');
  await installPackages(TOOLCHAIN_PACKAGES);
  mkdirSync(join(NATIVE_BUILDS, 'bin'), { recursive: true });
  const native = join(NATIVE_BUILDS, 'bin', name);
  execFileSync('gcc', ['-w', '-include', HEADER, '-o', `${native}.${process.pid}`, source]);
  renameSync(`${native}.${process.pid}`, native);
  // A recipe needs a source package, and any small one will do.
  const recipe = {
    name,
    source: netcat.source,
    build: [`$CC -include '${HEADER}' -o ${name} '${source}' # ${contentOf(source)} ${contentOf(HEADER)}`],
    programs: inBin(name, name),
  };
  const built = packaged(recipe, { keepNames: false });
  await built.ready();
  const read = (asset: string) => readFileSync(join(built.path, asset));
  const probe: ProgramPackage = {
    manifest: JSON.parse(`${read('port.json')}`),
    assets: { [`${name}.wasm`]: read(`${name}.wasm`) },
  };
  return { programs: { probe } };
}
