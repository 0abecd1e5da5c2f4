import type { Steps } from '../base/slices.ts';
import { Reader, UnsupportedModuleError } from './binary/binary.ts';
import {
  byteSize,
  type Code,
  call,
  flatten,
  get,
  getGlobal,
  type Instruction,
  i32,
  load,
  op,
  set,
  setGlobal,
  store,
  withRaw,
} from './binary/code.ts';
import { addLocal, ExportKind, type Func, type Global, type Module, signature } from './binary/module.ts';
import { decodeModule, encodeModule } from './binary/module-codec.ts';
import { FUNCREF, I32, Op } from './binary/opcodes.ts';
import { EXTENSION_MODULE, MAIN_MODULE, MainExport, type SideLayout, SYMBOLS_SECTION } from './contract.ts';
import { instrumentInSteps } from './instrument.ts';
import { SHARED_GLOBALS } from './passes/shared-globals.ts';
import { symbolsOf } from './passes/symbols.ts';

/**
 * A side module is what `wasm-ld -shared` makes. Here all its state is moved into the process's memory, and all that
 * it takes from other modules is reached through words there, which the libc fills. So a fork need only make another
 * instance of it.
 */

const Subsection = { memory: 1, needed: 2, imports: 4 } as const;
const WEAK = 1;
const CELL_BYTES = 16;
const MAX_MEMORY_BYTES = 2 ** 30;
const MAX_ALIGNMENT_LOG = 16;
const CONSTRUCTORS = ['__wasm_apply_data_relocs', '__wasm_call_ctors'];

const REFUSED_OPCODES = new Map<number, string>([
  ...[Op.try, Op.throw].map((opcode) => [opcode, 'uses exception handling'] as const),
  ...[Op.memoryInit, Op.dataDrop].map((opcode) => [opcode, 'has passive data'] as const),
  [Op.memoryGrow, 'grows the memory itself'],
]);

function need(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new UnsupportedModuleError(`it ${fault}`);
}

interface Dylink {
  dataBytes: number;
  alignmentLog: number;
  needed: string[];
  readonly weak: Set<string>;
}

/** Reads the section that tool-conventions' DynamicLinking.md describes. */
function readDylink(bytes: Uint8Array | undefined): Dylink {
  need(bytes, 'is not a side module; link it with -shared');
  const found: Dylink = { dataBytes: 0, alignmentLog: 0, needed: [], weak: new Set() };
  for (const all = new Reader(bytes); !all.done; ) {
    const kind = all.byte();
    const reader = new Reader(all.sized());
    if (kind === Subsection.memory) [found.dataBytes, found.alignmentLog] = [reader.unsigned(), reader.unsigned()];
    // No engine has checked this section, so its counts are not believed.
    else if (kind === Subsection.needed) for (reader.unsigned(); !reader.done; ) found.needed.push(reader.name());
    else if (kind === Subsection.imports) {
      for (reader.unsigned(); !reader.done; ) {
        const [, name, flags] = [reader.name(), reader.name(), reader.unsigned()];
        if (flags & WEAK) found.weak.add(name);
      }
    }
  }
  need(found.dataBytes <= MAX_MEMORY_BYTES && found.alignmentLog <= MAX_ALIGNMENT_LOG, 'asks for too much memory');
  return found;
}

/** How code reads and writes what was a global. */
interface Variable {
  readonly get: Code;
  set?(func: Func): Code;
}

class Relocation {
  readonly #dylink: Dylink;
  /** The names whose addresses the libc writes, in order, from `#addressesAt` on. */
  readonly #imported: string[] = [];
  readonly #addressesAt: number;
  #end: number;
  readonly #initialisers: Code[] = [];
  readonly #memoryBase: Instruction;
  readonly #tableBase: Instruction;
  readonly #oldGlobals: readonly Global[];
  /** The local through which each function stores a value of each type. */
  readonly #temporaries = new Map<Func, Map<number, number>>();

  constructor(readonly module: Module) {
    this.#dylink = readDylink(module.dylink);
    this.#oldGlobals = module.globals;
    const importCount = [...module.functions, ...module.globals].filter(({ from }) => from).length;
    this.#addressesAt = Math.ceil(this.#dylink.dataBytes / CELL_BYTES) * CELL_BYTES;
    this.#end = this.#addressesAt + Math.ceil((4 * importCount) / CELL_BYTES) * CELL_BYTES;
    module.globals = [];
    const given = (name: string): Instruction => getGlobal(module.importGlobal(MAIN_MODULE, name, I32, false));
    [this.#memoryBase, this.#tableBase] = ['memoryBase', 'tableBase', 'number'].map(given);
    for (const [name, type] of SHARED_GLOBALS) module.importGlobal(MAIN_MODULE, name, type, true);
  }

  *run(): Steps<SideLayout> {
    const { module } = this;
    need(module.memoryFrom, 'has a memory of its own');
    need(module.tables.length <= 1 && module.tables.every(({ from }) => from), 'has a table of its own');
    const variables = this.#oldGlobals.map((global) => this.#variableFor(global));
    const calls = module.functions.map((func) => this.#callOf(func));
    for (const [index, func] of module.functions.entries()) {
      const forwarded = calls[index];
      if (forwarded) {
        func.from = undefined;
        func.code = flatten([func.locals.map((_, local) => get(local)), forwarded()]);
      } else func.code = flatten(func.code.map((instruction) => this.#rewrite(func, instruction, variables, calls)));
      yield;
    }

    const table = this.#takeTable();
    const { functions, variables: exported } = symbolsOf(module.exports, this.#oldGlobals, table, 0);
    const start = table.push(this.#addStart()) - 1;
    module.exports.clear();
    module.memoryFrom = { module: MAIN_MODULE, name: 'memory' };
    [module.memoryPages, module.memoryMaxPages] = [0, undefined];
    module.tables = [MainExport.table, MainExport.resumers].map((name) => ({
      type: FUNCREF,
      size: 0,
      grows: true,
      from: { module: MAIN_MODULE, name },
    }));
    module.addImport(MAIN_MODULE, MainExport.preempt, signature([]));
    const { needed, weak, alignmentLog } = this.#dylink;
    return {
      functions,
      variables: exported,
      memoryBytes: this.#end,
      alignment: Math.max(CELL_BYTES, 1 << alignmentLog),
      addressesAt: this.#addressesAt,
      tableSize: table.length,
      start,
      names: [
        ...needed.map((name) => `L${name}`),
        ...this.#imported.map((name) => (weak.has(name) ? 'W' : 'S') + name),
      ],
    };
  }

  #isBase(offset: readonly Instruction[] | undefined, name: string): boolean {
    return (
      offset?.length === 1 && offset[0].op === Op.globalGet && this.#oldGlobals[offset[0].value].from?.name === name
    );
  }

  #addressOf(name: string): Code {
    need(!name.includes('\0'), 'imports a name that C cannot spell');
    return load(this.#memoryBase, this.#addressesAt + 4 * (this.#imported.push(name) - 1));
  }

  #variableFor({ from, type, mutable, init }: Global): Variable {
    if (from) {
      const name = `${from.module}.${from.name}`;
      need(type === I32, `imports ${name} with the wrong type`);
      if (/^GOT\.(mem|func)$/.test(from.module)) return { get: this.#addressOf(from.name) };
      if (name === 'env.__memory_base') return { get: this.#memoryBase };
      if (name === 'env.__table_base') return { get: this.#tableBase };
      need(name === 'env.__stack_pointer', `imports ${name}, which no program has`);
      const pointer = this.module.namedGlobal(MainExport.stackPointer, I32);
      return { get: getGlobal(pointer), set: () => setGlobal(pointer) };
    }
    need(init.length === 1 && init[0].op !== Op.globalGet && byteSize(type), 'computes the value of a global');
    if (!mutable) return { get: init };
    const at = this.#end;
    this.#end += CELL_BYTES;
    this.#initialisers.push(store(this.#memoryBase, at, init, type));
    const setIn = (func: Func): Code => {
      const locals = this.#temporaries.get(func) ?? new Map<number, number>();
      const value = locals.get(type) ?? addLocal(func, type);
      this.#temporaries.set(func, locals.set(type, value));
      return [set(value), store(this.#memoryBase, at, get(value), type)];
    };
    return { get: load(this.#memoryBase, at, type), set: setIn };
  }

  /** What takes the place of a call to an import. */
  #callOf({ from, type }: Func): (() => Code) | undefined {
    if (!from) return undefined;
    if (from.module === EXTENSION_MODULE && from.name === 'setjmp') {
      need(type === this.module.typeOf([I32], [I32]), 'imports setjmp with the wrong type');
      return undefined;
    }
    need(from.module === 'env', `imports ${from.module}.${from.name}, and may call only the program and its libc`);
    const address = this.#addressOf(from.name);
    return () => [address, op(Op.callIndirect, type)];
  }

  #rewrite(
    func: Func,
    instruction: Instruction,
    variables: readonly Variable[],
    calls: readonly ((() => Code) | undefined)[],
  ): Code {
    const { op: opcode, value } = instruction;
    need(!REFUSED_OPCODES.has(opcode), REFUSED_OPCODES.get(opcode) as string);
    if (opcode === Op.call) return calls[value]?.() ?? instruction;
    if (opcode === Op.globalGet) return variables[value].get;
    if (opcode !== Op.globalSet) return instruction;
    const { set: setIn } = variables[value];
    need(setIn, 'changes an address that it imports');
    return setIn(func);
  }

  /** The functions of its one segment, to which more can be added. */
  #takeTable(): number[] {
    const { module } = this;
    const active = module.elements.filter(({ offset }) => offset);
    need(
      active.length <= 1 && active.every(({ offset }) => this.#isBase(offset, '__table_base')),
      'fills the table at fixed places',
    );
    const functions = active[0]?.functions ?? [];
    module.elements = [
      ...module.elements.filter(({ offset }) => !offset),
      { table: 0, offset: [this.#tableBase], functions },
    ];
    return functions;
  }

  /** Making an instance must write nothing and run nothing, so the libc calls this, once. */
  #addStart(): number {
    const { module } = this;
    const copies = module.data.map(({ offset, bytes }, index) => {
      need(index === 0 && this.#isBase(offset, '__memory_base'), 'puts data at fixed places');
      return [this.#memoryBase, i32(0), i32(bytes.length), withRaw(Op.memoryInit, 0, 0)];
    });
    module.data = module.data.map(({ bytes }) => ({ bytes }));
    const steps = [module.start, ...CONSTRUCTORS.map((name) => module.exported(name, ExportKind.function))];
    const present = steps.filter((func) => func !== undefined);
    for (const { params, results } of present.map((func) => module.signatureOf(func)))
      need(params.length + results.length === 0, 'has a constructor that takes or returns values');
    return module.addFunction('start', signature([]), [copies, this.#initialisers, present.map((func) => call(func))]);
  }
}

/** Makes a valid side module ready to load, trusting nothing about it, or throws UnsupportedModuleError. */
export function* prepareSideInSteps(bytes: Uint8Array, maxCodeBytes: number): Steps<Uint8Array<ArrayBuffer>> {
  const module = yield* decodeModule(bytes, maxCodeBytes);
  const layout = yield* new Relocation(module).run();
  yield* instrumentInSteps(module, { isSide: true });
  module.customSections.set(SYMBOLS_SECTION, new TextEncoder().encode(JSON.stringify(layout)));
  return yield* encodeModule(module, false);
}
