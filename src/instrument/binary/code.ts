import { UnsupportedModuleError } from './binary.ts';
import { F32, F64, I32, I64, Op, V128, type ValueType, VOID } from './opcodes.ts';

/** One instruction. A branch names the instruction that opens its target, so code can move without renumbering. */
export class Instruction {
  /** For `br`, `br_if`, `else` and `end`. */
  label: Instruction | undefined;
  /** For `br_table`, with the default last. */
  labels: Instruction[] | undefined;
  /** Immediates that the pass only copies. */
  raw: Uint8Array | undefined;

  constructor(
    public op: number,
    /** An index, constant, address offset or block type. */
    public value = 0,
    /** An alignment or a table's index. */
    readonly extra = 0,
  ) {}
}

/** Instructions, nested for the writer's convenience. */
export type Code = Instruction | readonly Code[];

export function flatten(code: Code, into: Instruction[] = []): Instruction[] {
  if (code instanceof Instruction) into.push(code);
  else for (const part of code) flatten(part, into);
  return into;
}

const SHARED_VALUES = 256;
const SHARED_EXTRAS = 4;
const shared = new Map<number, Instruction>();

/**
 * Only an instruction of control, or one with `raw`, is ever changed or told from its like. The common ones of the
 * rest are shared, since millions of live objects would make the garbage collector hold the thread.
 */
export function op(opcode: number, value = 0, extra = 0): Instruction {
  if (opcode < Op.drop || opcode > 0xff || value < 0 || value >= SHARED_VALUES || extra >= SHARED_EXTRAS)
    return new Instruction(opcode, value, extra);
  const key = (opcode * SHARED_VALUES + value) * SHARED_EXTRAS + extra;
  return shared.get(key) ?? (shared.set(key, new Instruction(opcode, value, extra)).get(key) as Instruction);
}

export const i32 = (value: number): Instruction => op(Op.i32Const, value);
export const get = (local: number): Instruction => op(Op.localGet, local);
export const set = (local: number): Instruction => op(Op.localSet, local);
export const tee = (local: number): Instruction => op(Op.localTee, local);
export const getGlobal = (global: number): Instruction => op(Op.globalGet, global);
export const setGlobal = (global: number, value: Code = []): Code => [value, op(Op.globalSet, global)];
export const call = (callee: number, ...args: Code[]): Code => [args, op(Op.call, callee)];
export const binary = (left: Code, opcode: number, right: Code): Code => [left, right, op(opcode)];

export function withRaw(opcode: number, ...bytes: number[]): Instruction {
  const instruction = new Instruction(opcode);
  instruction.raw = Uint8Array.from(bytes);
  return instruction;
}

export function toLabel(opcode: number, label: Instruction): Instruction {
  const instruction = op(opcode);
  instruction.label = label;
  return instruction;
}

export const newBlock = (type: number = VOID): Instruction => op(Op.block, type);
export const end = (label: Instruction): Instruction => toLabel(Op.end, label);
export const br = (label: Instruction): Instruction => toLabel(Op.br, label);
export const brIf = (label: Instruction, condition: Code = []): Code => [condition, toLabel(Op.brIf, label)];

export function brTable(labels: Instruction[]): Instruction {
  const instruction = op(Op.brTable);
  instruction.labels = labels;
  return instruction;
}

export function when(condition: Code, ...body: Code[]): Code {
  const label = op(Op.if, VOID);
  return [condition, label, body, end(label)];
}

export const trapIf = (condition: Code): Code => when(condition, op(Op.unreachable));

export function loop(body: (label: Instruction) => Code): Code {
  const label = op(Op.loop, VOID);
  return [label, body(label), end(label)];
}

/** Runs the case that `index` picks, then `otherwise`, unless the case branches away. */
export function branchOn(index: Code, cases: readonly Code[], caseOf: readonly number[]): Code {
  const otherwise = newBlock();
  const labels = cases.map(() => newBlock());
  return [
    otherwise,
    labels.toReversed(),
    index,
    brTable([...caseOf.map((chosen) => labels[chosen] ?? otherwise), otherwise]),
    cases.map((body, position) => [end(labels[position]), body, br(otherwise)]),
    end(otherwise),
  ];
}

// Loads, stores and constants of the four number types have consecutive opcodes, in the types' order.
export const load = (address: Code, offset: number, type: ValueType = I32): Code => [
  address,
  op(type === V128 ? Op.v128Load : Op.i32Load + I32 - type, offset),
];
export const store = (address: Code, offset: number, value: Code, type: ValueType = I32): Code => [
  address,
  value,
  op(type === V128 ? Op.v128Store : Op.i32Store + I32 - type, offset),
];

export function byteSize(type: ValueType): number {
  if (type < V128) throw new UnsupportedModuleError('it passes references between functions');
  return type === V128 ? 16 : type === I64 || type === F64 ? 8 : 4;
}

export function zero(type: ValueType): Instruction {
  if (type === I32) return i32(0);
  if (type === I64) return withRaw(Op.i64Const, 0);
  const opcode = type === F32 ? Op.f32Const : type === F64 ? Op.f64Const : Op.v128Const;
  return withRaw(opcode, ...new Uint8Array(byteSize(type)));
}

export const opensBlock = ({ op }: Instruction): boolean => op >= Op.block && op <= Op.if;
export const isCall = ({ op }: Instruction): boolean => op === Op.call || op === Op.callIndirect;
