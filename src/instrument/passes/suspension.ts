import type { Steps } from '../../base/slices.ts';
import { type Instruction, isCall } from '../binary/code.ts';
import { type Func, type Module, signatureKey } from '../binary/module.ts';
import { Op } from '../binary/opcodes.ts';

/** Which functions can be on the stack when a process is suspended. */
export class Suspension {
  readonly #functions = new Set<number>();
  /** Signatures for which some function in a table can suspend. */
  readonly #signatures = new Set<string>();
  readonly #callers = new Map<number | string, Set<number>>();
  readonly #inTables: Set<number>;
  readonly #keys: string[];

  /** Calls that are sites, or are not, whatever they call. */
  readonly #decided = new Map<Instruction, boolean>();

  static *of(module: Module, ignoredCalls: Iterable<Instruction> = []): Steps<Suspension> {
    const suspension = new Suspension(module, ignoredCalls);
    const callers = suspension.#callers;
    for (const [caller, func] of module.functions.entries()) {
      yield;
      for (const callee of suspension.#callees(func))
        callers.set(callee, (callers.get(callee) ?? new Set()).add(caller));
    }
    return suspension;
  }

  private constructor(
    readonly module: Module,
    ignoredCalls: Iterable<Instruction>,
  ) {
    for (const call of ignoredCalls) this.#decided.set(call, false);
    this.#keys = module.types.map(signatureKey);
    this.#inTables = new Set(module.elements.flatMap((element) => element.functions));
  }

  has(func: number): boolean {
    return this.#functions.has(func);
  }

  isSite(instruction: Instruction): boolean {
    if (!isCall(instruction)) return false;
    const { op, value } = instruction;
    return (
      this.#decided.get(instruction) ?? (op === Op.call ? this.has(value) : this.#signatures.has(this.#keys[value]))
    );
  }

  makeSite(call: Instruction): void {
    this.#decided.set(call, true);
  }

  /** Marks these functions and all that can reach them. */
  add(functions: Iterable<number>): void {
    const pending = new Set(functions);
    for (const func of pending) {
      if (this.has(func)) continue;
      this.#functions.add(func);
      const names = this.#namesOf(func);
      if (names.length > 1) this.#signatures.add(names[1] as string);
      for (const name of names) for (const caller of this.#callers.get(name) ?? []) pending.add(caller);
    }
  }

  /** The table may come to hold another module's functions, so any call through it may suspend. */
  addForeignCode(): void {
    for (const key of this.#keys) this.#signatures.add(key);
    this.add(this.#keys.flatMap((key) => [...(this.#callers.get(key) ?? [])]));
  }

  /**
   * Functions of which every cycle of calls contains at least one: an end of each back edge of a depth-first search.
   * `inLinearTime` passes through each signature once, and not once for each function that has it, but finds more.
   */
  *cycleBreakers(inLinearTime: boolean): Steps<Set<number>> {
    type Node = number | string;
    const breakers = new Set<number>();
    const seen = new Set<Node>();
    const onPath = new Set<Node>();
    const path: { node: Node; callers: Iterator<Node> }[] = [];
    const callersOf = (name: Node): Node[] => [...(this.#callers.get(name) ?? [])];
    const enter = (node: Node): void => {
      seen.add(node);
      onPath.add(node);
      const signatures = typeof node === 'number' ? this.#namesOf(node).slice(1) : [];
      const indirect = inLinearTime ? signatures : signatures.flatMap(callersOf);
      path.push({ node, callers: callersOf(node).concat(indirect).values() });
    };
    for (const root of this.module.functions.keys()) {
      if (!seen.has(root)) enter(root);
      while (path.length > 0) {
        const { node, callers } = path[path.length - 1];
        const next = callers.next();
        if (next.done) {
          onPath.delete(node);
          path.pop();
          yield;
        } else if (onPath.has(next.value)) breakers.add(typeof next.value === 'number' ? next.value : (node as number));
        else if (!seen.has(next.value)) enter(next.value);
      }
    }
    return breakers;
  }

  /** How calls can name a function: by index and, from a table, by signature. */
  #namesOf(func: number): (number | string)[] {
    return this.#inTables.has(func) ? [func, this.#keys[this.module.functions[func].type]] : [func];
  }

  #callees(func: Func): (number | string)[] {
    return func.code
      .filter((instruction) => isCall(instruction) && !this.#decided.has(instruction))
      .map(({ op, value }) => (op === Op.call ? value : this.#keys[value]));
  }
}
