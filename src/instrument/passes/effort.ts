import type { Steps } from '../../base/slices.ts';
import { UnsupportedModuleError } from '../binary/binary.ts';
import type { Func, Module } from '../binary/module.ts';
import { Op } from '../binary/opcodes.ts';

/** A small module can be made so that the pass would take hours or gigabytes. These checks refuse it early. */

const MAX_LOOP_DEPTH = 200;
const MAX_EXCEPTION_VALUES = 16;
/** Operations on sets of locals, for one function. */
const MAX_SET_WORK = 200_000_000;
/** The sum over one function's sites of the locals that each saves. */
const MAX_SAVED_LOCALS = 2_000_000;
/** Code may grow so many times, and by a fixed amount besides. */
const MAX_GROWTH = 6;
const FREE_INSTRUCTIONS = 1_000_000;

function refuseUnless(reasonable: boolean): void {
  if (!reasonable) throw new UnsupportedModuleError('its functions have too many locals, calls and loops');
}

function loopDepth(code: Func['code']): number {
  let deepest = 0;
  let depth = 0;
  for (const { op, label } of code) {
    if (op === Op.loop) deepest = Math.max(deepest, ++depth);
    else if (op === Op.end && label?.op === Op.loop) depth--;
  }
  return deepest;
}

export function* checkShape({ functions, tags, types }: Module): Steps<void> {
  for (const { code } of functions) yield refuseUnless(loopDepth(code) <= MAX_LOOP_DEPTH);
  refuseUnless(tags.every((type) => types[type].params.length <= MAX_EXCEPTION_VALUES));
}

export const checkGrowth = (before: number, after: number): void =>
  refuseUnless(after <= MAX_GROWTH * before + FREE_INSTRUCTIONS);

export const checkSetWork = (code: Func['code'], locals: number, sites: number): void =>
  refuseUnless(code.length * (locals / 256) * (loopDepth(code) + 1) + sites * locals <= MAX_SET_WORK);

export const checkSavedLocals = (count: number): void => refuseUnless(count <= MAX_SAVED_LOCALS);
