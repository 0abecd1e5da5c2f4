import { UnsupportedModuleError } from './binary.ts';
import { binary, type Code, call, getGlobal, i32, op, setGlobal } from './code.ts';
import { HOST_MODULE, NEVER_SUSPENDS, RED_ZONE } from './contract.ts';
import { hostFrameStore, memoryFrameStore } from './frame-store.ts';
import { loopsToMeter, meter } from './fuel.ts';
import { Jumps } from './jumps.ts';
import { adaptLooseCalls } from './loose-calls.ts';
import { ExportKind, type Module, signature } from './module.ts';
import { decodeModule, encodeModule } from './module-codec.ts';
import { I32, Op } from './opcodes.ts';
import { exportLayout, markLowestStack, requireExport } from './port-memory.ts';
import { makeResumable } from './resumable.ts';
import { Runtime } from './runtime.ts';
import { Suspension } from './suspension.ts';

export interface InstrumentOptions {
  /** Given for a program that was linked against our libc. Without it, nothing about the program is trusted. */
  readonly port?: {
    /** Lets calls go through function pointers of the wrong type. */
    readonly looseFunctionPointers?: boolean;
    /** Keeps function names, for profiles. */
    readonly keepNames?: boolean;
  };
}

/** Tables are allocated when a module is instantiated, outside the memory that a sandbox counts. */
const MAX_TABLE_ENTRIES = 1_000_000;

/** Rewrites a valid WASI command so that it can be suspended in any import and whenever its fuel runs out. */
export function instrument(bytes: Uint8Array, { port }: InstrumentOptions = {}): Uint8Array<ArrayBuffer> {
  const module = decodeModule(bytes);
  if (port?.looseFunctionPointers) adaptLooseCalls(module);
  const entry = addEntry(module);
  const blocking = module.functions.flatMap(({ from }, index) =>
    from && !NEVER_SUSPENDS.has(`${from.module}.${from.name}`) ? [index] : [],
  );
  const { runtime, jumps } = port ? preparePort(module) : preparePlain(module);
  const leaves = new Set([...blocking, runtime.yield]);

  const suspension = new Suspension(module);
  suspension.add(leaves);
  const metered = module.functions.map((_, index) => loopsToMeter(index, suspension, port !== undefined));
  const recursive = suspension.cycleBreakers();
  suspension.add([...recursive, ...metered.flatMap((loops, index) => (loops.length > 0 ? [index] : []))]);

  for (const [index, func] of module.functions.entries()) {
    if (!suspension.has(index) || leaves.has(index)) continue;
    meter(func, metered[index], recursive.has(index), suspension, runtime);
    makeResumable(index, suspension, runtime, jumps);
  }
  runtime.finish(entry);
  return encodeModule(module, port?.keepNames ?? false);
}

/** A start function would run while the module is instantiated, where nothing could stop it, so it moves here. */
function addEntry(module: Module): number {
  const main = requireExport(module, '_start', ExportKind.function);
  requireExport(module, 'memory', ExportKind.memory);
  const { params, results } = module.signatureOf(main);
  if (params.length + results.length > 0) throw new UnsupportedModuleError('its _start takes or returns values');
  return module.addFunction('entry', signature([]), [module.start === undefined ? [] : call(module.start), call(main)]);
}

function preparePort(module: Module): { runtime: Runtime; jumps: Jumps } {
  const stackPointer = requireExport(module, '__stack_pointer', ExportKind.global);
  const runHandlers = requireExport(module, '__hermitsh_run_handlers', ExportKind.function);
  const moveStack = (opcode: number): Code =>
    setGlobal(stackPointer, binary(getGlobal(stackPointer), opcode, i32(RED_ZONE)));
  exportLayout(module);
  const store = memoryFrameStore(module, stackPointer);
  const runtime = new Runtime(module, store, (yieldNow) => [
    moveStack(Op.sub),
    yieldNow,
    call(runHandlers),
    moveStack(Op.add),
  ]);
  markLowestStack(module, stackPointer);
  return { runtime, jumps: new Jumps(runtime, stackPointer) };
}

function preparePlain(module: Module): { runtime: Runtime; jumps?: Jumps } {
  if (module.tables.reduce((total, table) => total + table.size, 0) > MAX_TABLE_ENTRIES) {
    throw new UnsupportedModuleError(`its tables have more than ${MAX_TABLE_ENTRIES} entries`);
  }
  const grow = module.addImport(HOST_MODULE, 'grow', signature([I32], I32));
  for (const func of module.functions) {
    func.code = func.code.map((instruction) => (instruction.op === Op.memoryGrow ? op(Op.call, grow) : instruction));
  }
  // The runtime tells a port from a plain program by the exports.
  module.exports = new Map([...module.exports].filter(([name]) => name === 'memory'));
  return { runtime: new Runtime(module, hostFrameStore(module), (yieldNow) => yieldNow) };
}
