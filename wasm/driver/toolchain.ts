import { join } from 'node:path';

export const WASM: string = join(import.meta.dirname, '..');

export const TOOLCHAIN_PACKAGES: readonly string[] = [
  'clang-19',
  'lld-19',
  'llvm-19',
  'libclang-rt-19-dev-wasm32',
  'gcc',
  'libc6-dev',
  'make',
  'patch',
  'dpkg-dev',
  'xz-utils',
];

export const BUILTINS = '/usr/lib/llvm-19/lib/clang/19/lib/wasi/libclang_rt.builtins-wasm32.a';

/** Bulk memory is left out: clang would use it for every small copy, and engines make each use a slow call. */
export const TARGET_FLAGS: readonly string[] = [
  '--target=wasm32-unknown-wasi',
  '-mcpu=mvp',
  '-msimd128',
  '-msign-ext',
  '-mnontrapping-fptoint',
  '-mmutable-globals',
  '-Xclang=-disable-red-zone', // a handler may run, or the stack be copied, in any loop
  '-nostdlibinc',
  '-U__wasi__',
  '-D__linux__',
  '-D__unix__',
];

/** Makes objects of bitcode that no pass has touched. */
export const BITCODE_FLAGS: readonly string[] = ['-flto', '-Xclang=-disable-llvm-passes'];

/** Makes the linker leave all the bitcode that it took, as one module, in a file named by `mergedBitcode`. */
export const MERGE_FLAGS: readonly string[] = ['--save-temps', '--lto-O0', '--lto-CGO0'];
export const mergedBitcode = (output: string): string => `${output}.0.0.preopt.bc`;

/** Points long double operations at wasm/libc/src/x87.c. LLVM's objcopy cannot rename symbols in wasm. */
export function withX87Arithmetic(object: Buffer): Buffer {
  return Buffer.from(object.toString('latin1').replace(/__(add|sub|mul|div)tf3/g, '__$1xf3'), 'latin1');
}
