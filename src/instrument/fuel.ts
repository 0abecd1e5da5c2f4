import {
  binary,
  brIf,
  type Code,
  call,
  end,
  flatten,
  get,
  getGlobal,
  type Instruction,
  i32,
  isCall,
  newBlock,
  op,
  setGlobal,
  tee,
} from './code.ts';
import { addLocal, type Func } from './module.ts';
import { I32, Op } from './opcodes.ts';
import type { Runtime } from './runtime.ts';
import type { Suspension } from './suspension.ts';

/** A call costs more than a turn of a loop, so that one ration of fuel cannot overflow the engine's stack. */
const RECURSION_COST = 8;

/** Parts of our libc that make one pass over a buffer or a free list. */
const BOUNDED_FUNCTIONS = /^_*(mem|stp|str(?!f|p?time)|wcs(?!f)|wmem|mb|wcr|isw|tow)|malloc|free$|alloc$|chunk/;

interface Loop {
  readonly label: Instruction;
  /** It has no call, inner loop or jump table. */
  simple: boolean;
  canLeave: boolean;
  stepsThroughMemory: boolean;
  suspends: boolean;
}

/** True at the end of `x = x + constant`. */
function stepsLocal(code: readonly Instruction[], at: number): boolean {
  const [source, step, add, target] = code.slice(Math.max(0, at - 3), at + 1);
  if (source.op !== Op.localGet || source.value !== target?.value) return false;
  return (step.op === Op.i32Const && add.op === Op.add) || (step.op === Op.i64Const && add.op === Op.i64Add);
}

function findLoops({ code }: Func, suspension: Suspension): Loop[] {
  const loops: Loop[] = [];
  const open: Loop[] = [];
  code.forEach((instruction, at) => {
    const inner = open.at(-1);
    const { op } = instruction;
    if (inner) {
      if (op === Op.loop || op === Op.brTable || isCall(instruction)) inner.simple = false;
      if (op === Op.brIf) inner.canLeave = true;
      if (op === Op.localSet || op === Op.localTee) inner.stepsThroughMemory ||= stepsLocal(code, at);
      if (suspension.isSite(instruction)) for (const loop of open) loop.suspends = true;
      if (op === Op.end && instruction.label === inner.label) open.pop();
    }
    if (op !== Op.loop) return;
    loops.push({ label: instruction, simple: true, canLeave: false, stepsThroughMemory: false, suspends: false });
    open.push(loops[loops.length - 1]);
  });
  return loops;
}

/**
 * The loops of a function that must burn fuel. In our own ports a simple loop is taken to end by itself, unless it is
 * in a function that does I/O and steps no counter: that could be an interpreter's jump to itself.
 */
export function loopsToMeter(index: number, suspension: Suspension, trusted: boolean): Instruction[] {
  const func = suspension.module.functions[index];
  const computesOnly = !suspension.has(index);
  if (trusted && computesOnly && BOUNDED_FUNCTIONS.test(func.name)) return [];
  return findLoops(func, suspension)
    .filter((loop) => !(trusted && loop.simple && loop.canLeave && (computesOnly || loop.stepsThroughMemory)))
    .map((loop) => loop.label);
}

/** Makes `loops`, every loop that can suspend and, if asked, the function's entry count down and yield at zero. */
export function meter(
  func: Func,
  loops: Instruction[],
  atEntry: boolean,
  suspension: Suspension,
  runtime: Runtime,
): void {
  const fuelLeft = addLocal(func, I32);
  const burn = (cost: number, whenEmpty: Code): Code => {
    const carryOn = newBlock();
    return [
      carryOn,
      setGlobal(runtime.fuel, [binary(getGlobal(runtime.fuel), Op.sub, i32(cost)), tee(fuelLeft)]),
      brIf(carryOn, binary(get(fuelLeft), Op.gtS, i32(0))),
      whenEmpty,
      call(runtime.preempt),
      end(carryOn),
    ];
  };
  const metered = new Set(loops);
  for (const loop of findLoops(func, suspension)) if (loop.suspends) metered.add(loop.label);
  const code = func.code.map((instruction) =>
    metered.has(instruction) ? [instruction, burn(1, op(Op.dispatch))] : instruction,
  );
  func.code = flatten([atEntry ? burn(RECURSION_COST, []) : [], code]);
}
