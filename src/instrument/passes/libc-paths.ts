import { type Code, call, flatten, get, i32, store } from '../binary/code.ts';
import { type Func, type Module, signature, signatureKey } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';
import { HOST_MODULE } from '../contract.ts';

/**
 * wasi-libc takes the working directory to be "/", and drops a path's leading slash before the host sees it. Where a
 * program has kept its function names, these hooks give it the real directory and tell the host which paths were
 * absolute. They only help the program: nothing relies on them for safety.
 */

/** Their first parameter is the path as the program gave it. */
const PATH_FINDERS = ['__wasilibc_find_relpath', '__wasilibc_find_abspath'];
/** Linked only with `chdir`. It then makes every path absolute itself. */
const PATH_JOINER = '__wasilibc_find_relpath_alloc';
const CWD_READERS = ['getcwd', 'chdir', PATH_JOINER];
const SLASH = 0x2f;

function initialBytes(module: Module, address: number, count: number): Uint8Array | undefined {
  for (const { offset, bytes } of module.data) {
    const at = address - (offset?.[0].value ?? Infinity);
    if (at >= 0 && at + count <= bytes.length) return bytes.subarray(at, at + count);
  }
  return undefined;
}

/** The address of `__wasilibc_cwd`: the variable that `reader` loads and that starts out pointing to "/". */
function findCwdVariable(module: Module, reader: Func): number | undefined {
  const addresses = reader.code.flatMap(({ op, value }, at, code) =>
    op === Op.i32Load && code[at - 1].op === Op.i32Const ? [code[at - 1].value + value] : [],
  );
  return addresses.slice(0, 64).find((address) => {
    const pointer = initialBytes(module, address, 4);
    const text = pointer && initialBytes(module, new DataView(Uint8Array.from(pointer).buffer).getUint32(0, true), 2);
    return text?.[0] === SLASH && text[1] === 0;
  });
}

/** Returns the code that must run before the program starts. */
export function hookLibcPaths(module: Module): Code {
  const named = (name: string): Func | undefined => module.functions.find((func) => func.name === name && !func.from);
  const malloc = named('dlmalloc') ?? named('malloc');
  const reader = CWD_READERS.map(named).find(Boolean);
  const canAllocate = malloc && signatureKey(module.types[malloc.type]) === signatureKey(signature([I32], I32));
  const variable = reader && canAllocate ? findCwdVariable(module, reader) : undefined;
  const joinsPaths = named(PATH_JOINER) !== undefined;

  for (const finder of joinsPaths ? [] : PATH_FINDERS.map(named)) {
    if (!finder || module.types[finder.type].params[0] !== I32) continue;
    const notePath = module.addImport(HOST_MODULE, 'notePath', signature([I32]));
    finder.code = flatten([call(notePath, get(0)), finder.code]);
  }
  if (variable === undefined) return [];
  const cwdSize = module.addImport(HOST_MODULE, 'cwdSize', signature([], I32));
  const putCwd = module.addImport(HOST_MODULE, 'putCwd', signature([I32, I32], I32));
  const buffer = call(module.functions.indexOf(malloc as Func), call(cwdSize));
  return store(i32(variable), 0, call(putCwd, buffer, i32(Number(joinsPaths))));
}
