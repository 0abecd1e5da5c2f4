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
  set,
  setGlobal,
  tee,
  trapIf,
  when,
} from '../binary/code.ts';
import { addLocal, type Func } from '../binary/module.ts';
import { I32, isAtomic, isLoad, Op } from '../binary/opcodes.ts';
import type { Support } from './support.ts';
import type { Suspension } from './suspension.ts';

/** A call costs more than a turn of a loop, so that one ration of fuel cannot overflow the engine's stack. */
const RECURSION_COST = 8;

const BULK_OPCODES: readonly number[] = [Op.memoryInit, Op.memoryCopy, Op.memoryFill];
const BRANCH_OPCODES: readonly number[] = [Op.br, Op.brIf, Op.brTable, Op.return, Op.unreachable];
const RUN_ENDS: ReadonlySet<number> = new Set([...BRANCH_OPCODES, Op.loop, Op.if, Op.else, Op.end]);
const TURNS_PER_FUEL_LOG = 4;
const BYTES_PER_TURN_LOG = 3;
const LONG_RUN = 512;
const INSTRUCTIONS_PER_FUEL = 128;

/** Parts of our libc that make one pass over a buffer or a free list. */
const BOUNDED_FUNCTIONS =
  /^_*(mem|stp|str(?!f|p?time)|wcs(?!f)|wmem|mb|wcr|isw|tow)|malloc|free$|alloc$|memalign$|chunk/;

interface Loop {
  readonly label: Instruction;
  /** It has no inner loop or jump table, and calls nothing but BOUNDED_FUNCTIONS. */
  simple: boolean;
  calls: boolean;
  canLeave: boolean;
  stepsThroughMemory: boolean;
  suspends: boolean;
  /** It has an atomic instruction, or reads from a fixed address. */
  mayPoll: boolean;
  /** The locals whose values it reads from, and those that it changes. */
  readonly pointers: Set<number>;
  readonly changed: Set<number>;
}

/** Which of a module's loops are taken to end by themselves, and so burn no fuel until they have. */
export type Unmetered = 'none' | 'those of the libc' | 'simple ones that do not poll' | 'simple ones';

const isBounded = (func: number, suspension: Suspension): boolean =>
  !suspension.has(func) && BOUNDED_FUNCTIONS.test(suspension.module.functions[func].name);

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
      const bounded = op === Op.call && isBounded(instruction.value, suspension);
      if (op === Op.loop || op === Op.brTable || (isCall(instruction) && !bounded)) inner.simple = false;
      inner.calls ||= bounded;
      if (op === Op.brIf) inner.canLeave = true;
      if (op === Op.localSet || op === Op.localTee) inner.stepsThroughMemory ||= stepsLocal(code, at);
      if (op === Op.localSet || op === Op.localTee) inner.changed.add(instruction.value);
      const address = isLoad(op) ? code[at - 1] : undefined;
      if (isAtomic(op) || address?.op === Op.i32Const) inner.mayPoll = true;
      else if (address?.op === Op.localGet) inner.pointers.add(address.value);
      if (suspension.isSite(instruction)) for (const loop of open) loop.suspends = true;
      if (op === Op.end && instruction.label === inner.label) open.pop();
    }
    if (op !== Op.loop) return;
    loops.push({
      label: instruction,
      simple: true,
      calls: false,
      canLeave: false,
      stepsThroughMemory: false,
      suspends: false,
      mayPoll: false,
      pointers: new Set(),
      changed: new Set(),
    });
    open.push(loops[loops.length - 1]);
  });
  return loops;
}

/**
 * The loops of a function that must burn fuel. In our own ports a simple loop is taken to end by itself, unless it is
 * in a function that does I/O and steps no counter: that could be an interpreter's jump to itself. One that calls
 * the libc may only walk a list: with a counter it could be a search, which takes quadratic time.
 */
export function loopsToMeter(index: number, suspension: Suspension, unmetered: Unmetered): Instruction[] {
  const func = suspension.module.functions[index];
  const computesOnly = !suspension.has(index);
  if (unmetered !== 'none' && isBounded(index, suspension)) return [];
  const endsSoon = ({ simple, canLeave, calls, stepsThroughMemory }: Loop): boolean =>
    simple && canLeave && (calls ? computesOnly && !stepsThroughMemory : computesOnly || stepsThroughMemory);
  // The compiler would have moved such a read out of the loop, unless the value can change: as by another thread.
  const polls = ({ mayPoll, pointers, changed }: Loop): boolean =>
    mayPoll || [...pointers].some((local) => !changed.has(local));
  const isSpared = (loop: Loop): boolean =>
    unmetered === 'simple ones' || (unmetered === 'simple ones that do not poll' && !polls(loop));
  return findLoops(func, suspension)
    .filter((loop) => !(endsSoon(loop) && isSpared(loop)))
    .map((loop) => loop.label);
}

/**
 * Makes the work that is not metered pay afterwards: the turns of loops other than `metered`, and bulk copies. It is
 * added up in a local, which costs such a loop one addition, and paid on return and in the metered loops around it.
 */
export function tally(func: Func, metered: readonly Instruction[], suspension: Suspension, support: Support): void {
  const loops = findLoops(func, suspension);
  const paying = new Set([...metered, ...loops.filter((loop) => loop.suspends).map((loop) => loop.label)]);
  const isWork = (instruction: Instruction): boolean =>
    BULK_OPCODES.includes(instruction.op) || (instruction.op === Op.loop && !paying.has(instruction));
  const aroundWork = new Set<Instruction>();
  const open: Instruction[] = [];
  for (const instruction of func.code) {
    if (isWork(instruction)) for (const loop of open) aroundWork.add(loop);
    if (instruction.op === Op.loop) open.push(instruction);
    else if (instruction.op === Op.end && instruction.label === open.at(-1)) open.pop();
  }
  if (!func.code.some(isWork)) return;

  const [turns, length] = [addLocal(func, I32), addLocal(func, I32)];
  const add = (amount: Code): Code => [binary(get(turns), Op.add, amount), set(turns)];
  const owed = binary(get(turns), Op.shrU, i32(TURNS_PER_FUEL_LOG));
  // Most calls owe nothing, and a test is cheaper than a store that the next one waits for.
  const pay = when(owed, support.pay(owed), i32(0), set(turns));
  // A side module can make a circle of any list. Two thousand million turns are taken for that.
  const countTurn = (): Code => [add(i32(1)), support.linkage ? trapIf(binary(get(turns), Op.ltS, i32(0))) : []];
  const code = func.code.map((instruction): Code => {
    if (instruction.op === Op.return) return [pay, instruction];
    if (BULK_OPCODES.includes(instruction.op))
      return [tee(length), add(binary(get(length), Op.shrU, i32(BYTES_PER_TURN_LOG))), instruction];
    if (instruction.op !== Op.loop) return instruction;
    return [instruction, !paying.has(instruction) ? countTurn() : aroundWork.has(instruction) ? pay : []];
  });
  func.code = flatten([code, pay]);
}

/** Makes long runs of code with no branch pay by their length. One turn of a loop may be a whole unrolled hash. */
export function weigh(func: Func, support: Support): void {
  let length = 0;
  const code = func.code.map((instruction, at): Code => {
    const endsRun = RUN_ENDS.has(instruction.op) || at === func.code.length - 1;
    const cost = endsRun && length >= LONG_RUN ? Math.floor(length / INSTRUCTIONS_PER_FUEL) : 0;
    length = endsRun ? 0 : length + 1;
    if (cost === 0) return instruction;
    return [setGlobal(support.fuel, binary(getGlobal(support.fuel), Op.sub, i32(cost))), instruction];
  });
  if (code.some(Array.isArray)) func.code = flatten(code);
}

/** Whether each turn of the loop that opens at `start` begins a turn of another in `metered`. `goto` nests loops so. */
function leadsToMetered(code: readonly Instruction[], start: number, metered: ReadonlySet<Instruction>): boolean {
  for (let at = start + 1, conditions = 0; ; at++) {
    const { op, label } = code[at];
    if (op === Op.loop) return conditions === 0 && metered.has(code[at]);
    if (BRANCH_OPCODES.includes(op) || label === code[start]) return false;
    conditions += Number(op === Op.if) - Number(op === Op.end && label?.op === Op.if);
  }
}

/** Makes `loops`, every loop that can suspend and, if asked, the function's entry count down and yield at zero. */
export function meter(
  func: Func,
  loops: Instruction[],
  atEntry: boolean,
  suspension: Suspension,
  support: Support,
): void {
  const fuelLeft = addLocal(func, I32);
  const burn = (cost: number, whenEmpty: Code): Code => {
    const carryOn = newBlock();
    return [
      carryOn,
      setGlobal(support.fuel, [binary(getGlobal(support.fuel), Op.sub, i32(cost)), tee(fuelLeft)]),
      brIf(carryOn, binary(get(fuelLeft), Op.gtS, i32(0))),
      whenEmpty,
      call(support.preempt),
      end(carryOn),
    ];
  };
  const metered = new Set(loops);
  for (const loop of findLoops(func, suspension)) if (loop.suspends) metered.add(loop.label);
  const code = func.code.map((instruction, at): Code => {
    if (!metered.has(instruction)) return instruction;
    return [instruction, leadsToMetered(func.code, at, metered) ? op(Op.dispatch) : burn(1, op(Op.dispatch))];
  });
  func.code = flatten([atEntry ? burn(RECURSION_COST, []) : [], code]);
}
