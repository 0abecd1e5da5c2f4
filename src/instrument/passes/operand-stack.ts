import { get, type Instruction, set } from '../binary/code.ts';
import { addLocal, type Func } from '../binary/module.ts';
import type { ValueType } from '../binary/opcodes.ts';

/** Follows a function's operand stack while its code is rewritten, and keeps the bottom part in locals on request. */
export class OperandStack {
  readonly types: ValueType[] = [];
  /** How many values, from the bottom, are in locals and not on wasm's own stack. */
  #spilled = 0;
  readonly #named = new Map<string, number>();

  constructor(
    readonly func: Func,
    readonly output: Instruction[],
  ) {}

  /** A local that belongs to one purpose and type. */
  local(purpose: string, type: ValueType): number {
    const key = `${purpose} ${type}`;
    if (!this.#named.has(key)) this.#named.set(key, addLocal(this.func, type));
    return this.#named.get(key) as number;
  }

  spill(): void {
    for (let depth = this.types.length - 1; depth >= this.#spilled; depth--) this.output.push(set(this.#home(depth)));
    this.#spilled = this.types.length;
  }

  /** Readies the top `count` values for the next instruction, which takes them. With `alone`, it spills the others. */
  consume(count: number, alone = false): void {
    const bottom = this.types.length - count;
    if (this.#spilled > bottom || (alone && this.#spilled < bottom)) {
      this.spill();
      for (let depth = bottom; depth < this.types.length; depth++) this.output.push(get(this.#home(depth)));
      this.#spilled = bottom;
    }
    this.types.length = bottom;
  }

  popInto(locals: readonly number[], alone = false): void {
    this.consume(locals.length, alone);
    for (const local of locals.toReversed()) this.output.push(set(local));
  }

  pushFrom(locals: readonly number[]): void {
    for (const local of locals) {
      this.output.push(get(local));
      this.types.push(this.func.locals[local]);
    }
  }

  /** Returns to the state at a block's start, where everything was spilled. */
  reset(height: number): void {
    this.types.length = height;
    this.#spilled = height;
  }

  #home(depth: number): number {
    return this.local(`operand ${depth}`, this.types[depth]);
  }
}
