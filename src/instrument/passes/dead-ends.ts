import {
  brIf,
  type Code,
  end,
  flatten,
  getGlobal,
  type Instruction,
  isCall,
  newBlock,
  op,
  opensBlock,
  zero,
} from '../binary/code.ts';
import type { Func, Module } from '../binary/module.ts';
import { Op } from '../binary/opcodes.ts';
import type { Support } from './support.ts';

/**
 * Much code can suspend only on its way to `exit` or `longjmp`, as an allocator does when it reports a failure. Nothing
 * returns from there, so the frames above need not be saved. They only have to get out of the way.
 */

function canReturn({ code }: Func, returning: ReadonlySet<number>): boolean {
  /** For each open block, whether its start can be reached, and whether a branch leads to its end. */
  const blocks = new Map<Instruction | undefined, { entered: boolean; left: boolean }>();
  let reachable = true;
  for (const instruction of code) {
    const { op: opcode, label } = instruction;
    const block = blocks.get(label);
    if (opensBlock(instruction)) blocks.set(instruction, { entered: reachable, left: false });
    else if (opcode === Op.else && block) {
      block.left ||= reachable;
      reachable = block.entered;
      block.entered = false;
    } else if (opcode === Op.end && block) {
      if (label?.op !== Op.loop) reachable ||= block.left || (label?.op === Op.if && block.entered);
    } else if (reachable) {
      if (opcode === Op.return) return true;
      for (const target of instruction.labels ?? (label ? [label] : []))
        (blocks.get(target) as { left: boolean }).left = true;
      const stops = opcode === Op.br || opcode === Op.brTable || opcode === Op.unreachable;
      reachable = !stops && (opcode !== Op.call || returning.has(instruction.value));
    }
  }
  return reachable;
}

/** The calls that never return: by the compiler's word, or because the callee has no way to. */
export function findDeadEnds({ functions }: Module, imports: Iterable<number>): Set<Instruction> {
  const returning = new Set(imports);
  for (let known = -1; known < returning.size; ) {
    known = returning.size;
    for (const [index, func] of functions.entries())
      if (!returning.has(index) && canReturn(func, returning)) returning.add(index);
  }
  const isDeadEnd = (instruction: Instruction, next: Instruction | undefined): boolean =>
    isCall(instruction) &&
    (next?.op === Op.unreachable || (instruction.op === Op.call && !returning.has(instruction.value)));
  return new Set(
    functions.flatMap(({ code }) => code.filter((instruction, at) => isDeadEnd(instruction, code[at + 1]))),
  );
}

/** Makes a function return at once, saving nothing, if the stack is unwinding after one of these calls. */
export function bailOutAfter(func: Func, calls: ReadonlySet<Instruction>, support: Support): void {
  if (calls.size === 0) return;
  const out = newBlock();
  const checked = func.code.map(
    (instruction): Code =>
      calls.has(instruction) ? [instruction, brIf(out, getGlobal(support.unwinding))] : instruction,
  );
  func.code = flatten([out, checked, op(Op.return), end(out), support.module.types[func.type].results.map(zero)]);
}
