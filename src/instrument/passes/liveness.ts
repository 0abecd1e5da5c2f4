import type { Instruction } from '../binary/code.ts';
import { Op } from '../binary/opcodes.ts';

/** A set of locals, one bit each. */
export type Locals = bigint;

export const only = (local: number): Locals => 1n << BigInt(local);

export function members(locals: Locals): number[] {
  return [...locals.toString(2)].reverse().flatMap((bit, local) => (bit === '1' ? [local] : []));
}

/** For each label, the locals whose values may still be read after a branch to it. */
export function liveAtLabels(code: readonly Instruction[]): Map<Instruction | undefined, Locals> {
  const atLabel = new Map<Instruction | undefined, Locals>();
  const whenFalse = new Map<Instruction | undefined, Locals>();
  const at = (label: Instruction | undefined): Locals => atLabel.get(label) ?? 0n;
  for (let changed = true; changed; ) {
    changed = false;
    let live = 0n;
    for (let position = code.length - 1; position >= 0; position--) {
      const instruction = code[position];
      const { label } = instruction;
      switch (instruction.op) {
        case Op.localGet:
          live |= only(instruction.value);
          break;
        case Op.localSet:
        case Op.localTee:
          live &= ~only(instruction.value);
          break;
        case Op.end:
          if (label?.op !== Op.loop) atLabel.set(label, live);
          if (label?.op === Op.if) whenFalse.set(label, live);
          break;
        case Op.else:
          whenFalse.set(label, live);
          live = at(label);
          break;
        case Op.if:
          live |= whenFalse.get(instruction) as Locals;
          break;
        case Op.loop:
          changed ||= live !== at(instruction);
          atLabel.set(instruction, live);
          break;
        case Op.br:
          live = at(label);
          break;
        case Op.brIf:
          live |= at(label);
          break;
        case Op.brTable:
          live = (instruction.labels as Instruction[]).reduce((union, target) => union | at(target), 0n);
          break;
        case Op.return:
        case Op.unreachable:
          live = 0n;
      }
    }
  }
  return atLabel;
}
