import type { Steps } from '../../base/slices.ts';
import {
  binary,
  br,
  brIf,
  type Code,
  end,
  flatten,
  get,
  getGlobal,
  type Instruction,
  i32,
  newBlock,
  op,
  opensBlock,
  set,
  setGlobal,
  zero,
} from '../binary/code.ts';
import { addLocal, type Func, type Module } from '../binary/module.ts';
import { I32, Op } from '../binary/opcodes.ts';
import { FrameCells } from './frame-cells.ts';
import { Suspension } from './suspension.ts';

/** A `try` that the rewrite is inside. */
interface Try {
  /** Where an exception goes that none of its clauses takes. */
  readonly outer: Instruction;
  /** The block that ends the body or clause which is being rewritten. */
  arm: Instruction;
  /** Each global of the caught exception, and the local that keeps it for `rethrow`. */
  readonly kept: (readonly [global: number, local: number])[];
}

/**
 * Turns exception handling into plain branches, since a stack that is resumed frame by frame has no handlers on it.
 * An exception in flight is a global that names its tag, and every call that may throw is followed by a test of that.
 */
export function* lowerExceptions(module: Module, entry: number): Steps<void> {
  const throwers: number[] = [];
  const trying = new Set<number>();
  for (const [index, { code }] of module.functions.entries()) {
    yield;
    if (code.some(({ op }) => op === Op.throw || op === Op.rethrow)) throwers.push(index);
    if (code.some(({ op }) => op === Op.try)) trying.add(index);
  }
  if (throwers.length + trying.size === 0) return;

  const throwing = yield* Suspension.of(module);
  throwing.add(throwers);
  const thrown = module.addGlobal(I32);
  const cells = new FrameCells(module);
  const payloads = module.tags.map((type) => cells.forValues(module.types[type].params));
  for (const [index, func] of module.functions.entries()) {
    yield;
    if (throwing.has(index) || trying.has(index)) func.code = new Rewrite(func, throwing, thrown, payloads).code();
  }
  // An exception that nothing catches ends the program as `abort` does.
  if (throwing.has(entry)) module.functions[entry].code.push(op(Op.unreachable));
}

class Rewrite {
  /** Where an exception goes from directly inside each open block. */
  readonly #handlers = new Map<Instruction | undefined, Instruction>();
  readonly #tries = new Map<Instruction | undefined, Try>();
  readonly #rethrown: Set<Instruction | undefined>;
  readonly #leave = newBlock();
  readonly #path: Instruction[] = [];

  constructor(
    readonly func: Func,
    readonly throwing: Suspension,
    readonly thrown: number,
    readonly payloads: readonly (readonly number[])[],
  ) {
    this.#rethrown = new Set(func.code.filter(({ op }) => op === Op.rethrow).map(({ label }) => label));
  }

  code(): Instruction[] {
    const { results } = this.throwing.module.types[this.func.type];
    const body = this.func.code.map((instruction) => this.#expand(instruction));
    return flatten([this.#leave, body, op(Op.return), end(this.#leave), results.map(zero)]);
  }

  get #handler(): Instruction {
    return this.#handlers.get(this.#path.at(-1)) ?? this.#leave;
  }

  #expand(instruction: Instruction): Code {
    const { op: opcode, value, label } = instruction;
    const { thrown, payloads } = this;
    if (opcode === Op.try) return this.#openTry(instruction);
    if (opensBlock(instruction)) this.#enter(instruction, this.#handler);
    switch (opcode) {
      case Op.catch:
      case Op.catchAll:
        return this.#openClause(instruction);
      case Op.end:
      case Op.delegate: {
        const closed = this.#path.pop() as Instruction;
        const state = this.#tries.get(closed);
        if (!state) return instruction;
        const next = opcode === Op.delegate ? (this.#handlers.get(label) as Instruction) : state.outer;
        return [br(closed), end(state.arm), br(next), end(closed)];
      }
      case Op.throw:
        return [
          payloads[value].toReversed().map((global) => setGlobal(global)),
          setGlobal(thrown, i32(value + 1)),
          br(this.#handler),
        ];
      case Op.rethrow:
        return [(this.#tries.get(label) as Try).kept.map(([to, from]) => setGlobal(to, get(from))), br(this.#handler)];
      default:
        return this.throwing.isSite(instruction) ? [instruction, brIf(this.#handler, getGlobal(thrown))] : instruction;
    }
  }

  #enter(label: Instruction, handler: Instruction): void {
    this.#handlers.set(label, handler);
    this.#path.push(label);
  }

  #openTry(label: Instruction): Code {
    const { module } = this.throwing;
    const { params } = module.blockSignature(label.value);
    const arm = params.length > 0 ? newBlock(module.typeOf(params, [])) : newBlock();
    const globals = this.#rethrown.has(label) ? [this.thrown, ...new Set(this.payloads.flat())] : [];
    const kept = globals.map((global) => [global, addLocal(this.func, module.globals[global].type)] as const);
    this.#tries.set(label, { outer: this.#handler, arm, kept });
    label.op = Op.block;
    this.#enter(label, arm);
    return [label, arm];
  }

  #openClause({ op: opcode, value: tag }: Instruction): Code {
    const label = this.#path.at(-1) as Instruction;
    const state = this.#tries.get(label) as Try;
    const previous = state.arm;
    state.arm = newBlock();
    this.#handlers.set(label, state.outer);
    const picks = opcode === Op.catch;
    return [
      br(label),
      end(previous),
      state.arm,
      picks ? brIf(state.arm, binary(getGlobal(this.thrown), Op.ne, i32(tag + 1))) : [],
      state.kept.map(([from, to]) => [getGlobal(from), set(to)]),
      setGlobal(this.thrown, i32(0)),
      picks ? this.payloads[tag].map(getGlobal) : [],
    ];
  }
}
