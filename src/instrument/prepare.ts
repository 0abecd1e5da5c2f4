import CRC32 from 'crc-32';
import { piecesOf, type Steps } from '../base/slices.ts';
import { UnsupportedModuleError, Writer } from './binary/binary.ts';
import type { Module } from './binary/module.ts';
import { decodeModule, encodeModule } from './binary/module-codec.ts';
import { I32, I64, V128 } from './binary/opcodes.ts';
import { HOST_MODULE, PREPARED_FORMAT, PREPARED_SECTION, type Prepared, WASI_MODULE } from './contract.ts';
import { instrumentInSteps } from './instrument.ts';

/** The parameters of each function of WASI preview 1: `i` is an i32 and `I` an i64. */
const PARAMETERS: Readonly<Record<string, string>> = {
  args_get: 'ii',
  args_sizes_get: 'ii',
  environ_get: 'ii',
  environ_sizes_get: 'ii',
  clock_res_get: 'ii',
  clock_time_get: 'iIi',
  fd_advise: 'iIIi',
  fd_allocate: 'iII',
  fd_close: 'i',
  fd_datasync: 'i',
  fd_fdstat_get: 'ii',
  fd_fdstat_set_flags: 'ii',
  fd_fdstat_set_rights: 'iII',
  fd_filestat_get: 'ii',
  fd_filestat_set_size: 'iI',
  fd_filestat_set_times: 'iIIi',
  fd_pread: 'iiiIi',
  fd_prestat_get: 'ii',
  fd_prestat_dir_name: 'iii',
  fd_pwrite: 'iiiIi',
  fd_read: 'iiii',
  fd_readdir: 'iiiIi',
  fd_renumber: 'ii',
  fd_seek: 'iIii',
  fd_sync: 'i',
  fd_tell: 'ii',
  fd_write: 'iiii',
  path_create_directory: 'iii',
  path_filestat_get: 'iiiii',
  path_filestat_set_times: 'iiiiIIi',
  path_link: 'iiiiiii',
  path_open: 'iiiiiIIii',
  path_readlink: 'iiiiii',
  path_remove_directory: 'iii',
  path_rename: 'iiiiii',
  path_symlink: 'iiiii',
  path_unlink_file: 'iii',
  poll_oneoff: 'iiii',
  proc_exit: 'i',
  proc_raise: 'i',
  sched_yield: '',
  random_get: 'ii',
  sock_accept: 'iii',
  sock_recv: 'iiiiii',
  sock_send: 'iiiii',
  sock_shutdown: 'ii',
};

const letters = (types: readonly number[]): string =>
  types.map((type) => (type === I32 ? 'i' : type === I64 ? 'I' : '?')).join('');

/** A function that preview 1 lacks may be imported from its module all the same, and fails with ENOSYS. */
function checkImports(module: Module): void {
  if (module.dylink) throw new UnsupportedModuleError('it is a side module, which only dlopen can load');
  for (const { from, type } of module.functions) {
    if (!from) continue;
    const name = `${from.module}.${from.name}`;
    if (from.module === HOST_MODULE)
      throw new UnsupportedModuleError('it has been prepared, and so can be given only in the option programs');
    if (from.module !== WASI_MODULE)
      throw new UnsupportedModuleError(`it imports ${name}, which is not WASI preview 1`);
    const { params, results } = module.types[type];
    const known = Object.hasOwn(PARAMETERS, from.name);
    if (
      letters(results) !== (from.name === 'proc_exit' ? '' : 'i') ||
      (known && letters(params) !== PARAMETERS[from.name])
    )
      throw new UnsupportedModuleError(`it imports ${name} with the wrong type`);
  }
}

function* buildOf(bytes: Uint8Array): Steps<string> {
  let checksum = 0;
  for (const piece of piecesOf(bytes)) {
    checksum = CRC32.buf(piece, checksum);
    yield;
  }
  return `${bytes.length} ${checksum >>> 0}`;
}

/**
 * Makes a valid WASI command ready to run, or throws UnsupportedModuleError. It yields after each function, for a
 * caller that has other things to do.
 */
export function* prepareInSteps(
  bytes: Uint8Array,
  isGo: boolean,
  maxCodeBytes: number,
): Generator<void, Uint8Array<ArrayBuffer>, void> {
  const module = yield* decodeModule(bytes, maxCodeBytes);
  checkImports(module);
  const ownGlobals = [...module.globals];
  yield* instrumentInSteps(module, {});
  const encoded = yield* encodeModule(module, false);
  // JavaScript cannot read or write a vector or a reference as a number.
  const build = ownGlobals.every(({ mutable, type }) => !mutable || type > V128) ? yield* buildOf(encoded) : undefined;
  const prepared: Prepared = { format: PREPARED_FORMAT, memoryPages: module.memoryPages, isGo, build };
  const file = new Writer();
  file.append(encoded);
  file.byte(0);
  file.sized((section) => {
    section.name(PREPARED_SECTION);
    section.append(new TextEncoder().encode(JSON.stringify(prepared)));
  });
  return file.bytes.slice();
}
