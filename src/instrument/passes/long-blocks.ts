import {
  binary,
  brIf,
  type Code,
  call,
  flatten,
  get,
  type Instruction,
  i32,
  loop,
  op,
  set,
  when,
  withRaw,
} from '../binary/code.ts';
import { addLocal, type Func, type Module, signature } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';

const STEP_BYTES = 1024 * 1024;
/** The operands of a copy or a fill. A fill's `source` is its byte. */
const [TARGET, SOURCE, LENGTH, STEP] = [0, 1, 2, 3];

/** A port's own must not suspend, or nearly every function would. So their callers are diverted. */
const LIBC_COPY = /^mem(cpy|move|move_long)$/;
const LIBC_FILL = /^memset(_long)?$/;

/** An engine cannot be stopped inside `memory.copy` or `memory.fill`, so long blocks go to loops that burn fuel. */
export class LongBlocks {
  readonly #copy: number;
  readonly #fill: number;

  constructor(
    readonly module: Module,
    readonly isPort: boolean,
  ) {
    const change = (local: number, opcode: number): Code => [binary(get(local), opcode, get(STEP)), set(local)];
    const addLoop = (name: string, oneStep: Code): number => {
      const shorter = [get(LENGTH), i32(STEP_BYTES), binary(i32(STEP_BYTES), Op.gtU, get(LENGTH)), op(Op.select)];
      const body = loop((again) => [shorter, set(STEP), change(LENGTH, Op.sub), oneStep, brIf(again, get(LENGTH))]);
      return module.addFunction(name, signature([I32, I32, I32]), body, [I32]);
    };
    const copyAt = (offset: () => Code): Code => [
      [TARGET, SOURCE].map((local) => binary(get(local), Op.add, offset())),
      get(STEP),
      withRaw(Op.memoryCopy, 0, 0),
    ];
    // Blocks may overlap, so one that moves up is copied from its end.
    const movesUp = (): Code => binary(get(TARGET), Op.gtU, get(SOURCE));
    this.#copy = addLoop('copyInSteps', [
      copyAt(() => [get(LENGTH), i32(0), movesUp(), op(Op.select)]),
      when([movesUp(), op(Op.eqz)], change(TARGET, Op.add), change(SOURCE, Op.add)),
    ]);
    this.#fill = addLoop('fillInSteps', [
      [get(TARGET), get(SOURCE), get(STEP), withRaw(Op.memoryFill, 0)],
      change(TARGET, Op.add),
    ]);
  }

  isLoop(func: number): boolean {
    return func === this.#copy || func === this.#fill;
  }

  mayBeIn(func: number): boolean {
    const { code } = this.module.functions[func];
    if (this.isLoop(func)) return false;
    return code.some((instruction, at) => this.#loopFor(instruction, code[at - 1]) !== undefined);
  }

  /** After the loop, the original instruction runs with a length of zero. */
  divert(func: Func): void {
    const [target, source, length] = [I32, I32, I32].map((type) => addLocal(func, type));
    const operands = (): Code => [get(target), get(source), get(length)];
    const code = func.code.map((instruction, at): Code => {
      const inSteps = this.#loopFor(instruction, func.code[at - 1]);
      if (inSteps === undefined) return instruction;
      const isLong = binary(get(length), Op.gtU, i32(STEP_BYTES));
      const diverted = when(isLong, call(inSteps, operands()), i32(0), set(length));
      return [set(length), set(source), set(target), diverted, operands(), instruction];
    });
    func.code = flatten(code);
  }

  #loopFor({ op, value }: Instruction, before: Instruction | undefined): number | undefined {
    if (before?.op === Op.i32Const && before.value >>> 0 <= STEP_BYTES) return undefined;
    const callee = this.isPort && op === Op.call ? this.module.functions[value].name : '';
    if (op === Op.memoryCopy || LIBC_COPY.test(callee)) return this.#copy;
    return op === Op.memoryFill || LIBC_FILL.test(callee) ? this.#fill : undefined;
  }
}
