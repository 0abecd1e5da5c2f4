import { type ByteString, decodeText, textToByteString } from '../../base/bytes.ts';
import { EINVAL, ENOEXEC, ENOMEM, ERANGE, type Errno, isErrno } from '../../base/errno.ts';
import { MAIN_MODULE, MainExport, type SideLayout, SYMBOLS_SECTION } from '../../instrument/contract.ts';
import { RATION } from '../../kernel/process/process.ts';
import type { Saved } from '../../kernel/state/saved.ts';
import type { Pointer } from '../guest-memory.ts';
import type { PortedGuest } from './guest.ts';
import type { PortedInstance } from './instance.ts';

const MAX_MODULES = 1024;
const MAX_TABLE_ENTRIES = 1_000_000;
const MAX_SYMBOL_LENGTH = 65_536;
/** Compiled code is taken to need so many times its file's size. */
const COST_PER_BYTE = 4;

/** A side module that a process has loaded. Plain data. */
export interface SideModule {
  readonly bytes: Uint8Array;
  /** Both are zero until it has been placed. */
  readonly memoryBase: Pointer;
  readonly tableBase: number;
}

/** A handle is a place in this list, plus one. A module that was dropped leaves its place empty. */
export type SideModules = readonly (SideModule | undefined)[];

/** What the host made of a file: a module, or why it is none. */
export const compiledSides = new WeakMap<Uint8Array, WebAssembly.Module | string>();

interface Linking extends SideLayout {
  readonly symbols: Map<ByteString, readonly [isFunction: boolean, offset: number]>;
}

const linkings = new WeakMap<WebAssembly.Module, Linking>();

/** Of a port, only `symbols`. */
function linkingOf(module: WebAssembly.Module): Linking {
  if (!linkings.has(module)) {
    const [section] = WebAssembly.Module.customSections(module, SYMBOLS_SECTION);
    const layout: SideLayout = JSON.parse(decodeText(new Uint8Array(section)));
    const symbols: Linking['symbols'] = new Map();
    for (const list of [layout.functions, layout.variables])
      for (const [name, offset] of list) symbols.set(textToByteString(name), [list === layout.functions, offset]);
    linkings.set(module, { ...layout, symbols });
  }
  return linkings.get(module) as Linking;
}

const compiled = ({ bytes }: SideModule): WebAssembly.Module => compiledSides.get(bytes) as WebAssembly.Module;

export const costOf = (modules: SideModules): number =>
  modules.reduce((total, module) => total + COST_PER_BYTE * (module?.bytes.length ?? 0), 0);

export const sideModulesIn = (saved: Saved, key: string): SideModules =>
  saved
    .list(key, (items, at) => items.recordIfAny(at))
    .slice(0, MAX_MODULES)
    .map(
      (module) =>
        module && {
          bytes: module.bytes('bytes'),
          memoryBase: module.word('memoryBase'),
          tableBase: module.int('tableBase', 0, MAX_TABLE_ENTRIES),
        },
    );

const tableOf = ({ exports }: PortedInstance, name: string): WebAssembly.Table => Reflect.get(exports, name);

/** Adds its functions to an instance's tables. It writes nothing to the memory. */
export function link(instance: PortedInstance, module: SideModule | undefined, number: number): void {
  if (!module?.memoryBase) return;
  const { memoryBase, tableBase } = module;
  const reach = (table: WebAssembly.Table, size: number): unknown => table.grow(Math.max(0, size - table.length));
  if (typeof compiled(module) !== 'object') throw new Error('one of its side modules can no longer be loaded');
  instance.isSpoilt = true;
  reach(tableOf(instance, MainExport.table), tableBase + linkingOf(compiled(module)).tableSize);
  reach(tableOf(instance, MainExport.resumers), number + 1);
  new WebAssembly.Instance(compiled(module), {
    [MAIN_MODULE]: { ...(instance.exports as object), memoryBase, tableBase, number },
  });
}

/** The imports under `dlopen`. hermitsh-imports.h describes them. */
export const sideModuleBindings = {
  dl_add(guest: PortedGuest, file: Pointer, size: number): number | Errno {
    const { memory, sideModules } = guest;
    const free = sideModules.includes(undefined) ? sideModules.indexOf(undefined) : sideModules.length;
    if (free >= MAX_MODULES) return ENOMEM;
    const bytes = memory.bytes.slice(memory.check(file, size >>> 0), file + size);
    guest.process.charge(bytes.length >>> 7);
    return guest.setSideModule(free, { bytes, memoryBase: 0, tableBase: 0 }) || free + 1;
  },

  dl_describe(guest: PortedGuest, handle: number, out: Pointer, text: Pointer, room: number): Errno | 0 {
    const { memory, context, process } = guest;
    const module = guest.sideModules[handle - 1];
    if (!module || !context.compileSide) return EINVAL;
    const outcome = compiledSides.get(module.bytes) ?? context.compileSide(process, module.bytes);
    if (isErrno(outcome)) return outcome;
    if (typeof outcome === 'string') {
      memory.setCString(text, textToByteString(outcome).slice(0, room - 1));
      return ENOEXEC;
    }
    const { memoryBytes, alignment, addressesAt, names } = linkingOf(outcome);
    for (const [at, value] of [memoryBytes, alignment, addressesAt].entries()) memory.set32(out + 4 * at, value);
    const list = textToByteString(names.map((name) => `${name}\0`).join(''));
    if (list.length >= room) return ERANGE;
    memory.setCString(text, list);
    return 0;
  },

  dl_place(guest: PortedGuest, handle: number, memoryBase: Pointer): number | Errno {
    const known = guest.sideModules[handle - 1];
    if (!known || known.memoryBase) return EINVAL;
    if (memoryBase === 0) return guest.setSideModule(handle - 1, undefined);
    if (typeof compiled(known) !== 'object') return EINVAL;
    const { tableSize, start } = linkingOf(compiled(known));
    const tableBase = tableOf(guest.instance, MainExport.table).length;
    if (tableBase + tableSize > MAX_TABLE_ENTRIES) return ENOMEM;
    const placed = { ...known, memoryBase, tableBase };
    guest.process.charge(RATION);
    link(guest.instance, placed, handle - 1);
    return guest.setSideModule(handle - 1, placed) || tableBase + start;
  },

  dl_symbol({ memory, sideModules, program }: PortedGuest, handle: number, name: Pointer): number | Errno {
    const side = sideModules[handle - 1];
    const module = handle === 0 ? program.module : side && compiled(side);
    if (typeof module !== 'object') return EINVAL;
    const found = linkingOf(module).symbols.get(memory.cString(name, MAX_SYMBOL_LENGTH));
    if (!found) return 0;
    const [isFunction, offset] = found;
    if (!side) return offset;
    return side.memoryBase ? ((isFunction ? side.tableBase : side.memoryBase) + offset) & 0x7fffffff : 1;
  },
};
