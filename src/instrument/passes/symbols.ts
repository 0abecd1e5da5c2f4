import { i32 } from '../binary/code.ts';
import { ExportKind, type Global, type Module } from '../binary/module.ts';
import { Op } from '../binary/opcodes.ts';
import { MainExport, SYMBOLS_SECTION, type Symbols } from '../contract.ts';

/**
 * Gives what a module exports as C sees it: a function as its place in `table`, to which it is added if need be, and
 * a variable as its address.
 */
export function symbolsOf(
  exports: Module['exports'],
  globals: readonly Global[],
  table: number[],
  firstPlace: number,
): Symbols {
  const places = new Map(table.map((func, at) => [func, firstPlace + at]));
  const functions: [string, number][] = [];
  const variables: [string, number][] = [];
  for (const [name, { kind, index }] of exports) {
    if (kind === ExportKind.function) {
      if (!places.has(index)) places.set(index, firstPlace + table.push(index) - 1);
      functions.push([name, places.get(index) as number]);
    } else if (kind === ExportKind.global) {
      const { mutable, init } = globals[index];
      if (!mutable && init.length === 1 && init[0].op === Op.i32Const) variables.push([name, init[0].value]);
    }
  }
  return { functions, variables };
}

/** Lists the symbols of a port that loads side modules, and lets its table grow for theirs. */
export function offerSymbols(module: Module): void {
  const [{ offset = [i32(0)], functions }] = module.elements;
  const symbols = symbolsOf(module.exports, module.globals, functions, offset[0].value);
  module.customSections.set(SYMBOLS_SECTION, new TextEncoder().encode(JSON.stringify(symbols)));
  module.tables[0] = { ...module.tables[0], size: offset[0].value + functions.length, grows: true };
  // Each export slows the making of an instance. Only those that the runtime uses stay.
  for (const name of module.exports.keys())
    if (!/^(memory$|_start$|__(hermitsh|stack_pointer$|heap_base$))/.test(name)) module.exports.delete(name);
  module.exports.set(MainExport.table, { kind: ExportKind.table, index: 0 });
}
