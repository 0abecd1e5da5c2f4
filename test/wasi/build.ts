import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import loadWabt from 'wabt';
import { contentOf, stage } from '../../wasm/driver/cache.ts';
import { installPackages } from '../../wasm/driver/debian.ts';

/** Programs built by Debian's own compilers, which know nothing of hermitsh. They are kept in the build cache. */

async function compiled(name: string, packages: string[], [compiler, ...flags]: string[]) {
  const here = fileURLToPath(new URL('.', import.meta.url));
  const sources = [name, ...flags.filter((flag) => flag.endsWith('.c'))];
  const built = stage({
    owner: 'test',
    step: basename(name),
    inputs: [sources.map((source) => contentOf(join(here, source))), compiler, flags],
    brief: true,
    async run(folder) {
      await installPackages(packages);
      execFileSync(compiler, [name, ...flags, '-o', join(folder, 'program')], { cwd: here, stdio: 'inherit' });
    },
  });
  await built.ready();
  return readFileSync(join(built.path, 'program'));
}

const CLANG = ['clang-19', 'lld-19', 'libclang-rt-19-dev-wasm32', 'wasi-libc'];
const RUST = ['rustc', 'lld-14', 'libstd-rust-dev-wasm32'];

export const wasiC = (name: string, ...flags: string[]) =>
  compiled(name, CLANG, ['clang-19', '--target=wasm32-wasi', '--sysroot=/usr', '-O2', ...flags]);
export const nativeC = (name: string, ...flags: string[]) => compiled(name, ['gcc'], ['gcc', '-w', ...flags]);
export const wasiRust = (name: string, ...flags: string[]) =>
  compiled(name, RUST, ['/usr/bin/rustc', '--target=wasm32-wasi', '-O', '-Clinker=wasm-ld-14', ...flags]);
export const nativeRust = (name: string) => compiled(name, RUST, ['/usr/bin/rustc']);

const wabt = await loadWabt();

export function assemble(text: string) {
  const module = wabt.parseWat('test.wat', text, { exceptions: true, tail_call: true, threads: true });
  try {
    return module.toBinary({}).buffer.slice();
  } finally {
    module.destroy();
  }
}
