import { atOnce } from '../base/slices.ts';
import { UnsupportedModuleError } from './binary/binary.ts';
import { binary, type Code, call, getGlobal, i32, setGlobal } from './binary/code.ts';
import { ExportKind, type Module, signature } from './binary/module.ts';
import { decodeModule, encodeModule } from './binary/module-codec.ts';
import { I32, Op } from './binary/opcodes.ts';
import { MainExport, NEVER_SUSPENDS, RED_ZONE } from './contract.ts';
import { bailOutAfter, findDeadEnds } from './passes/dead-ends.ts';
import { checkGrowth, checkShape } from './passes/effort.ts';
import { lowerExceptions } from './passes/exceptions.ts';
import { memoryFrameStack } from './passes/frame-stack.ts';
import { loopsToMeter, meter, tally, type Unmetered, weigh } from './passes/fuel.ts';
import { Jumps } from './passes/jumps.ts';
import { hookLibcPaths } from './passes/libc-paths.ts';
import { LongBlocks } from './passes/long-blocks.ts';
import { adaptLooseCalls } from './passes/loose-calls.ts';
import { costlyFunctions, preparePlain } from './passes/plain.ts';
import { exportLayout, markLowestStack, requireExport } from './passes/ported-memory.ts';
import { makeResumable } from './passes/resumable.ts';
import { Support } from './passes/support.ts';
import { Suspension } from './passes/suspension.ts';
import { offerSymbols } from './passes/symbols.ts';
import { checkIndivisible, separateThreadLocals } from './passes/threads.ts';

export interface InstrumentOptions {
  /** Given for a program that was linked against our libc. Without it, nothing about the program is trusted. */
  readonly ported?: {
    /** Lets calls go through function pointers of the wrong type. */
    readonly looseFunctionPointers?: boolean;
    /** The share of the linker's stack that holds suspended frames. */
    readonly framesShare?: number;
    readonly threads?: boolean;
    readonly dlopen?: boolean;
    /** Keeps function names, for profiles. */
    readonly keepNames?: boolean;
  };
  /** For a module that side-module.ts has relocated. */
  readonly isSide?: boolean;
  /** Picks by name the large, hot functions that are worth a second copy. See resumable.ts. */
  readonly hasTwin?: (name: string) => boolean;
}

/** Rewrites a valid WASI command so that it can be suspended in any import and whenever its fuel runs out. */
export function instrument(bytes: Uint8Array, options: InstrumentOptions = {}): Uint8Array<ArrayBuffer> {
  const module = atOnce(decodeModule(bytes));
  atOnce(instrumentInSteps(module, options));
  return atOnce(encodeModule(module, options.ported?.keepNames ?? false));
}

/** Each pass yields after each function. */
export function* instrumentInSteps(
  module: Module,
  { ported, isSide, hasTwin }: InstrumentOptions,
): Generator<void, void, void> {
  if (ported?.threads) separateThreadLocals(module);
  if (ported?.dlopen) offerSymbols(module);
  if (ported?.looseFunctionPointers) adaptLooseCalls(module);
  const blocking = module.functions.flatMap(({ from }, index) =>
    from && !NEVER_SUSPENDS.has(`${from.module}.${from.name}`) ? [index] : [],
  );
  const entry = isSide ? undefined : addEntry(module, ported ? [] : yield* hookLibcPaths(module));
  if (!ported) yield* checkShape(module);
  if (entry !== undefined) yield* lowerExceptions(module, entry);
  const longBlocks = new LongBlocks(module, ported !== undefined);
  const ownFunctions = module.functions.length;
  const { support, jumps } = ported
    ? preparePort(module, ported)
    : isSide
      ? prepareSide(module)
      : { support: yield* preparePlain(module), jumps: undefined };
  yield;
  const leaves = new Set([...blocking, support.yield]);

  const returning = module.functions.flatMap(({ from }, index) => (from || leaves.has(index) ? [index] : []));
  const suspension = yield* Suspension.of(module, ported ? findDeadEnds(module, returning) : []);
  suspension.add(leaves);
  if (support.linkage) suspension.addForeignCode();
  const metered: ReturnType<typeof loopsToMeter>[] = [];
  for (const index of module.functions.keys()) {
    yield;
    metered.push(loopsToMeter(index, suspension, longBlocks.isLoop(index) ? 'none' : unmeteredIn(ported)));
  }
  const meteredAtEntry = yield* suspension.cycleBreakers(!ported);
  // Its cycles of calls may pass through other modules, and those come back only through the table.
  if (isSide) for (const func of module.elements.flatMap(({ functions }) => functions)) meteredAtEntry.add(func);
  if (!ported) for (const func of yield* costlyFunctions(module, meteredAtEntry)) meteredAtEntry.add(func);
  const yielding = [...meteredAtEntry, ...metered.flatMap((loops, index) => (loops.length > 0 ? [index] : []))];
  suspension.add(yielding);
  const copying = new Set<number>();
  for (let index = 0; index < ownFunctions; index++) {
    yield;
    // In a port no function becomes one that suspends for this: all its callers would grow and slow down.
    if ((!ported || suspension.has(index)) && longBlocks.mayBeIn(index)) copying.add(index);
  }
  suspension.add(copying);
  const unwinding = ported ? yield* Suspension.of(module) : suspension;
  unwinding.add([...leaves, ...yielding, ...copying]);
  if (support.linkage) unwinding.addForeignCode();
  if (ported?.threads) checkIndivisible(suspension);

  const originalSize = module.functions.reduce((total, { code }) => total + code.length, 0);
  let rewrittenSize = 0;
  for (const [index, func] of [...module.functions.entries()]) {
    yield;
    if (leaves.has(index)) continue;
    const unsaved = new Set(func.code.filter((call) => unwinding.isSite(call) && !suspension.isSite(call)));
    // A frame that a jump may land in is needed even if nothing returns to it.
    if (func.code.some(({ op, value }) => op === Op.call && value === jumps?.setjmp))
      for (const call of unsaved) suspension.makeSite(call);
    else bailOutAfter(func, unsaved, support);
    if (copying.has(index)) longBlocks.divert(func);
    if (index < ownFunctions) weigh(func, support);
    if (index < ownFunctions) tally(func, metered[index], suspension, support);
    if (!suspension.has(index)) continue;
    meter(func, metered[index], meteredAtEntry.has(index), suspension, support);
    makeResumable(index, suspension, support, jumps, hasTwin?.(func.name) ?? false);
    rewrittenSize += func.code.length;
    if (!ported) checkGrowth(originalSize, rewrittenSize);
  }
  support.finish(entry);
}

/** A start function would run while the module is instantiated, where nothing could stop it, so it moves here. */
function addEntry(module: Module, beforeMain: Code): number {
  const main = requireExport(module, '_start', ExportKind.function);
  requireExport(module, 'memory', ExportKind.memory);
  const { params, results } = module.signatureOf(main);
  if (params.length + results.length > 0) throw new UnsupportedModuleError('its _start takes or returns values');
  const start = module.start === undefined ? [] : call(module.start);
  return module.addFunction('entry', signature([]), [start, beforeMain, call(main)]);
}

type PortedOptions = NonNullable<InstrumentOptions['ported']>;

function unmeteredIn(port: PortedOptions | undefined): Unmetered {
  if (!port) return 'none';
  if (port.dlopen) return 'those of the libc';
  return port.threads ? 'simple ones that do not poll' : 'simple ones';
}

function prepareSide(module: Module): { support: Support; jumps: Jumps } {
  const stackPointer = module.namedGlobal(MainExport.stackPointer, I32);
  const preempt = module.functions.findIndex(({ from }) => from?.name === MainExport.preempt);
  const support = new Support(module, memoryFrameStack(module, stackPointer), () => call(preempt), 'side');
  markLowestStack(module, stackPointer);
  return { support, jumps: new Jumps(support, stackPointer) };
}

function preparePort(module: Module, { framesShare, dlopen }: PortedOptions): { support: Support; jumps: Jumps } {
  const stackPointer = requireExport(module, '__stack_pointer', ExportKind.global);
  const runHandlers = requireExport(module, '__hermitsh_run_handlers', ExportKind.function);
  const moveStack = (opcode: number): Code =>
    setGlobal(stackPointer, binary(getGlobal(stackPointer), opcode, i32(RED_ZONE)));
  exportLayout(module, framesShare);
  const frames = memoryFrameStack(module, stackPointer);
  const support = new Support(
    module,
    frames,
    (yieldNow) => [moveStack(Op.sub), yieldNow, call(runHandlers), moveStack(Op.add)],
    dlopen ? 'main' : undefined,
  );
  markLowestStack(module, stackPointer);
  return { support, jumps: new Jumps(support, stackPointer) };
}
