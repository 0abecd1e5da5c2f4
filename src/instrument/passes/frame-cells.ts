import {
  binary,
  byteSize,
  type Code,
  get,
  getGlobal,
  i32,
  op,
  set,
  setGlobal,
  when,
  withRaw,
  zero,
} from '../binary/code.ts';
import { type Module, signature } from '../binary/module.ts';
import { F32, F64, I32, I64, Op, V128, type ValueType } from '../binary/opcodes.ts';
import type { FrameStack } from './frame-stack.ts';

/** The types after i32, which most frames do not have. */
export const RARE_TYPES = [I64, F32, F64, V128];
const LANES = [0, 1, 2, 3];

/** For each value, how many of its type come before it. */
export function placesWithinType(types: readonly ValueType[]): number[] {
  const counts = new Map<ValueType, number>();
  return types.map((type) => {
    const place = counts.get(type) ?? 0;
    counts.set(type, place + 1);
    return place;
  });
}

/** Globals, made on demand and numbered within each type. They are the shortest way in and out of a local. */
export class FrameCells {
  readonly #globals = new Map<ValueType, number[]>();

  /** `nameOfFirst` lets modules share the first cell of each type. */
  constructor(
    readonly module: Module,
    readonly nameOfFirst?: (type: ValueType) => string,
  ) {}

  at(type: ValueType, position: number): number {
    byteSize(type);
    const globals = this.#ofType(type);
    if (globals.length === 0 && this.nameOfFirst) globals.push(this.module.namedGlobal(this.nameOfFirst(type), type));
    while (globals.length <= position) globals.push(this.module.addGlobal(type));
    return globals[position];
  }

  /** One cell for each of a call's results. */
  forValues(types: readonly ValueType[]): number[] {
    return placesWithinType(types).map((place, at) => this.at(types[at], place));
  }

  clear(): Code {
    return [...this.#globals].map(([type, globals]) => globals.map((global) => setGlobal(global, zero(type))));
  }

  /** Adds a function that pushes its argument, and then that many cells. Call it once all cells exist. */
  addSaver(type: ValueType, frames: FrameStack): number {
    const body = this.#upToCount(type, (global) => toWords(type, getGlobal(global)).map((word) => frames.push(word)));
    return this.module.addFunction('saveCells', signature([I32]), [frames.push(get(0)), body]);
  }

  /** Adds the function that undoes a saver's work. */
  addRestorer(type: ValueType, frames: FrameStack): number {
    const body = this.#upToCount(type, (global) => setGlobal(global, fromWords(type, frames.pop)));
    return this.module.addFunction('restoreCells', signature([]), [frames.pop, set(0), body], [I32]);
  }

  #upToCount(type: ValueType, move: (global: number) => Code): Code {
    return this.#ofType(type).map((global, at) => [when(binary(get(0), Op.leS, i32(at)), op(Op.return)), move(global)]);
  }

  #ofType(type: ValueType): number[] {
    if (!this.#globals.has(type)) this.#globals.set(type, []);
    return this.#globals.get(type) as number[];
  }
}

function toWords(type: ValueType, value: Code): Code[] {
  if (type === I32) return [value];
  if (type === F32) return [[value, op(Op.f32Bits)]];
  if (type === F64) return toWords(I64, [value, op(Op.f64Bits)]);
  if (type === V128) return LANES.map((lane) => [value, withRaw(Op.extractLane32, lane)]);
  return [value, binary(value, Op.i64ShrU, withRaw(Op.i64Const, 32))].map((half) => [half, op(Op.wrap)]);
}

function fromWords(type: ValueType, nextWord: Code): Code {
  if (type === I32) return nextWord;
  if (type === F32) return [nextWord, op(Op.f32FromBits)];
  if (type === F64) return [fromWords(I64, nextWord), op(Op.f64FromBits)];
  if (type === V128) return [zero(V128), LANES.map((lane) => [nextWord, withRaw(Op.replaceLane32, lane)])];
  const half = [nextWord, op(Op.extendU)];
  return binary(half, Op.i64Or, binary(half, Op.i64Shl, withRaw(Op.i64Const, 32)));
}
