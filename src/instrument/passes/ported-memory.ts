import { UnsupportedModuleError } from '../binary/binary.ts';
import { flatten, get, i32, tee } from '../binary/code.ts';
import { addLocal, ExportKind, type Module } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';
import { type Layout, Register } from '../contract.ts';
import { pushMark } from './frame-stack.ts';

const USUAL_FRAMES_SHARE = 1 / 3;

export function requireExport(module: Module, name: string, kind: number): number {
  const index = module.exported(name, kind);
  if (index === undefined) throw new UnsupportedModuleError(`it does not export ${name}`);
  return index;
}

export const exportedAddress = (module: Module, name: string): number =>
  module.globals[requireExport(module, name, ExportKind.global)].init[0].value;

/** Reads a port's layout from what the linker left, and exports it. */
export function exportLayout(module: Module, framesShare = USUAL_FRAMES_SHARE): void {
  const address = (name: string): number => exportedAddress(module, name);
  const stackEnd = address('__stack_pointer');
  // The constants come first. Variables follow, in one segment and one more for each section that the source names.
  const variables = module.data.slice(module.data.length > 1 ? 1 : 0);
  const starts = variables.map(({ offset }) => offset?.[0].value as number);
  const layout: Layout = {
    framesEnd: Math.floor((stackEnd * framesShare) / 16) * 16,
    stackEnd,
    dataStart: starts[0],
    dataEnd: starts[starts.length - 1] + variables[variables.length - 1].bytes.length,
    heapStart: address('__heap_base'),
    signalFlag: address('__hermitsh_signal_due'),
  };
  for (const [name, value] of Object.entries(layout)) {
    const index = module.globals.push({ type: I32, mutable: false, init: [i32(value)] }) - 1;
    module.exports.set(name, { kind: ExportKind.global, index });
  }
}

/** Makes every function record how low the stack pointer has been. */
export function markLowestStack(module: Module, stackPointer: number): void {
  for (const func of module.functions) {
    let value: number | undefined;
    func.code = flatten(
      func.code.map((instruction, at) => {
        // An epilogue adds to the pointer and stores it at once; a prologue keeps a copy first.
        const lowers =
          instruction.op === Op.globalSet && instruction.value === stackPointer && func.code[at - 1].op !== Op.add;
        if (!lowers) return instruction;
        value ??= addLocal(func, I32);
        return [tee(value), instruction, pushMark(Register.lowestStack, Op.ltS, get(value))];
      }),
    );
  }
}
