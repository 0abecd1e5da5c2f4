import type { Steps } from '../../base/slices.ts';
import { binary, type Code, call, flatten, get, getGlobal, i32, setGlobal, store } from '../binary/code.ts';
import { type Func, type Module, signature } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';
import { HOST_MODULE } from '../contract.ts';

/**
 * wasi-libc takes the working directory to be "/", and drops a path's leading slash before the host sees it. These hooks
 * give a program the real directory and tell the host which paths were absolute. They only help the program: nothing
 * relies on them for safety.
 */

/** The parts of wasi-libc that a program has. */
interface PathCode {
  /** Their first parameter is the path as the program gave it. */
  readonly finders: readonly Func[];
  /** With `chdir` comes a function that makes every path absolute itself. */
  readonly joinsPaths: boolean;
  /** The address of `__wasilibc_cwd`. */
  readonly cwd: number | undefined;
}

const SLASH = 0x2f;
const DOT = 0x2e;
/** As WASI numbers them. */
const [ENOENT, ENOMEM, ERANGE] = [44, 48, 68];
/** The linker makes it the first global. */
const STACK_POINTER = 0;
const STACK_ALIGNMENT = 16;
/** None of the functions in question is longer, even with the others inlined. */
const MAX_INSTRUCTIONS = 2000;

function initialBytes(module: Module, address: number, count: number): Uint8Array | undefined {
  for (const { offset, bytes } of module.data) {
    const at = address - (offset?.[0].value ?? Infinity);
    // An optimiser leaves the zeros at a segment's end out.
    if (at >= 0 && at < bytes.length) return Uint8Array.from({ length: count }, (_, next) => bytes[at + next] ?? 0);
  }
  return undefined;
}

function isTextOf(module: Module, address: number, character: number): boolean {
  const text = initialBytes(module, address, 2);
  return text?.[0] === character && text[1] === 0;
}

/** The variables that a function loads and that start out pointing to "/". */
function rootPointersOf(module: Module, { code }: Func): number[] {
  const addresses = code.flatMap(({ op, value }, at) =>
    op === Op.i32Load && code[at - 1].op === Op.i32Const ? [code[at - 1].value + value] : [],
  );
  return [...new Set(addresses)].filter((address) => {
    const pointer = initialBytes(module, address, 4);
    return pointer && isTextOf(module, new DataView(pointer.buffer).getUint32(0, true), SLASH);
  });
}

function findByName(module: Module): PathCode | undefined {
  const named = (...names: string[]): Func[] =>
    module.functions.filter((func) => names.includes(func.name) && !func.from);
  const finders = named('__wasilibc_find_relpath', '__wasilibc_find_abspath');
  const joiners = named('__wasilibc_find_relpath_alloc');
  if (finders.length + joiners.length === 0) return undefined;
  const [cwd] = [...joiners, ...named('getcwd', 'chdir')].flatMap((reader) => rootPointersOf(module, reader));
  return { finders, joinsPaths: joiners.length > 0, cwd };
}

/** For a stripped program. It finds nothing if there may be a `getcwd` that it cannot make right. */
function* findByShape(module: Module): Steps<PathCode | undefined> {
  const constantsOf = ({ code }: Func): number[] =>
    code.flatMap(({ op, value }) => (op === Op.i32Const ? [value] : []));
  const mentions = (func: Func, ...values: number[]): boolean => {
    const constants = constantsOf(func);
    return func.code.length <= MAX_INSTRUCTIONS && values.every((value) => constants.includes(value));
  };
  const skipsSlashes = ({ code }: Func): boolean =>
    code.some(({ op, value }, at) => op === Op.i32Const && value === SLASH && code[at + 2]?.label?.op === Op.loop);
  const isFinder = (func: Func): boolean =>
    skipsSlashes(func) && mentions(func, ENOENT) && constantsOf(func).some((value) => isTextOf(module, value, DOT));

  const finders: Func[] = [];
  const readers = new Map<Func, number[]>();
  for (const func of module.functions) {
    yield;
    if (isFinder(func)) finders.push(func);
    const pointers = rootPointersOf(module, func);
    if (pointers.length > 0) readers.set(func, pointers);
  }
  if (finders.length === 0) return undefined;
  if (readers.size === 0) return { finders, joinsPaths: false, cwd: undefined };

  const takes = (func: Func, ...counts: number[]): boolean => counts.includes(module.types[func.type].params.length);
  const finds = (func: Func): boolean =>
    finders.includes(func) ||
    func.code.some(({ op, value }) => op === Op.call && finders.includes(module.functions[value]));
  const candidates = [...readers.keys()].filter((func) => mentions(func, ENOMEM, ERANGE));
  const joiners = candidates.filter((func) => takes(func, 4, 5) && mentions(func, SLASH, DOT) && finds(func));
  const getcwds = candidates.filter((func) => takes(func, 2) && !finds(func));
  const [cwd, ...others] = new Set([...joiners, ...getcwds].flatMap((func) => readers.get(func) as number[]));
  return cwd === undefined || others.length > 0 ? undefined : { finders, joinsPaths: joiners.length > 0, cwd };
}

/** Returns the code that must run before the program starts. */
export function* hookLibcPaths(module: Module): Steps<Code> {
  const found = findByName(module) ?? (yield* findByShape(module));
  const stack = module.globals[STACK_POINTER];
  if (!found || !stack?.mutable || stack.type !== I32) return [];
  const { finders, joinsPaths, cwd } = found;

  for (const finder of joinsPaths ? [] : finders) {
    if (module.types[finder.type].params[0] !== I32) continue;
    const notePath = module.addImport(HOST_MODULE, 'notePath', signature([I32]));
    finder.code = flatten([call(notePath, get(0)), finder.code]);
  }
  if (cwd === undefined) return [];
  const cwdSize = module.addImport(HOST_MODULE, 'cwdSize', signature([], I32));
  const putCwd = module.addImport(HOST_MODULE, 'putCwd', signature([I32, I32], I32));
  const buffer = binary(binary(getGlobal(STACK_POINTER), Op.sub, call(cwdSize)), Op.and, i32(-STACK_ALIGNMENT));
  return [
    setGlobal(STACK_POINTER, buffer),
    store(i32(cwd), 0, call(putCwd, getGlobal(STACK_POINTER), i32(Number(joinsPaths)))),
  ];
}
