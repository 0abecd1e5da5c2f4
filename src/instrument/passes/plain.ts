import type { Steps } from '../../base/slices.ts';
import { UnsupportedModuleError } from '../binary/binary.ts';
import { isCall, op } from '../binary/code.ts';
import { ExportKind, type Module, signature, signatureKey } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';
import { GLOBAL_PREFIX, HOST_MODULE } from '../contract.ts';
import { hostFrameStack } from './frame-stack.ts';
import { Support } from './support.ts';

/** What the pass does only to programs that it does not trust. */

/** Tables are allocated when a module is instantiated, outside the memory that a sandbox counts. */
const MAX_TABLE_ENTRIES = 1_000_000;
/** A function that may run more instructions than this without a loop burns fuel when it is called. */
const MAX_UNMETERED_INSTRUCTIONS = 5000;

export function* preparePlain(module: Module): Steps<Support> {
  if (module.tables.reduce((total, table) => total + table.size, 0) > MAX_TABLE_ENTRIES) {
    throw new UnsupportedModuleError(`its tables have more than ${MAX_TABLE_ENTRIES} entries`);
  }
  const grow = module.addImport(HOST_MODULE, 'grow', signature([I32], I32));
  // The runtime tells a ported program from a plain program by the exports.
  module.exports = new Map([...module.exports].filter(([name]) => name === 'memory'));
  for (const [index, { mutable }] of module.globals.entries())
    if (mutable) module.exports.set(GLOBAL_PREFIX + index, { kind: ExportKind.global, index });
  for (const func of module.functions) {
    yield;
    func.code = func.code.map((instruction) => (instruction.op === Op.memoryGrow ? op(Op.call, grow) : instruction));
  }
  return new Support(module, hostFrameStack(module), (yieldNow) => yieldNow);
}

/**
 * Functions that call functions that call functions can run for years with no loop and no recursion. These are the
 * ones that must burn fuel to stop that, besides `metered`, which breaks every cycle of calls.
 */
export function* costlyFunctions(module: Module, metered: ReadonlySet<number>): Steps<number[]> {
  const keys = module.types.map(signatureKey);
  const inTables = new Map<string, number[]>(keys.map((key) => [key, []]));
  for (const func of new Set(module.elements.flatMap((element) => element.functions)))
    inTables.get(keys[module.functions[func].type])?.push(func);

  /** A function, or a signature, which stands for the dearest function that a table has of it. */
  type Callee = number | string;
  const calleesOf = (callee: Callee): Callee[] =>
    typeof callee === 'string'
      ? (inTables.get(callee) as number[])
      : module.functions[callee].code.filter(isCall).map(({ op, value }) => (op === Op.call ? value : keys[value]));

  const costs = new Map<Callee, number>([...metered].map((func) => [func, 0]));
  const costly: number[] = [];
  const pending: Callee[] = [...module.functions.keys()];
  while (pending.length > 0) {
    const next = pending.pop() as Callee;
    if (costs.has(next)) continue;
    yield;
    const callees = calleesOf(next);
    const unknown = callees.filter((callee) => !costs.has(callee));
    if (unknown.length > 0) {
      pending.push(next);
      for (const callee of unknown) pending.push(callee);
      continue;
    }
    const known = callees.map((callee) => costs.get(callee) as number);
    const cost =
      typeof next === 'string'
        ? known.reduce((most, one) => Math.max(most, one), 0)
        : known.reduce((sum, one) => sum + one, module.functions[next].code.length);
    if (cost > MAX_UNMETERED_INSTRUCTIONS) costly.push(next as number);
    costs.set(next, cost > MAX_UNMETERED_INSTRUCTIONS ? 0 : cost);
  }
  return costly;
}
