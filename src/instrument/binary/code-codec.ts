import { type Reader, UnsupportedModuleError, type Writer } from './binary.ts';
import { Instruction, op, opensBlock, toLabel } from './code.ts';
import {
  EXTERNREF,
  FUNCREF,
  type Immediate,
  isAtomic,
  MISC,
  Op,
  shapes,
  V128,
  type ValueType,
  VOID,
} from './opcodes.ts';

const TYPED_SELECT = 0x1c;
const EXNREF_OPCODES = [0x0a, 0x1f];
/** In an alignment, says that a memory's index follows. */
const HAS_MEMORY_INDEX = 0x40;

/** A typed reference takes more bytes, and misreading those would let code slip past the pass. */
export function checkValueType(type: ValueType): ValueType {
  if ((type < 0 && type >= V128) || type === FUNCREF || type === EXTERNREF) return type;
  throw new UnsupportedModuleError('it uses typed references');
}

const checkBlockType = (type: number): number => (type >= 0 || type === VOID ? type : checkValueType(type));

/** Decodes up to the `end` that closes `outermost`. The result starts with `outermost` and includes that `end`. */
export function decodeCode(reader: Reader, outermost: Instruction): Instruction[] {
  const code = [outermost];
  const open = [outermost];
  const label = (): Instruction => open[open.length - 1 - reader.unsigned()];
  while (open.length > 0) {
    const first = reader.byte();
    const opcode = first << 8 >= MISC ? prefixed(first, reader.unsigned()) : first;
    switch (opcode) {
      case Op.block:
      case Op.loop:
      case Op.if:
      case Op.try:
        code.push(op(opcode, checkBlockType(reader.signed())));
        open.push(code[code.length - 1]);
        break;
      case Op.else:
      case Op.end:
        code.push(toLabel(opcode, open[open.length - 1]));
        if (opcode === Op.end) open.pop();
        break;
      case Op.catch:
      case Op.throw:
        code.push(op(opcode, reader.unsigned()));
        break;
      case Op.catchAll:
        code.push(op(opcode));
        break;
      case Op.delegate:
        open.pop();
        code.push(toLabel(opcode, label()));
        break;
      case Op.br:
      case Op.brIf:
      case Op.rethrow:
        code.push(toLabel(opcode, label()));
        break;
      case Op.brTable:
        code.push(op(opcode));
        code[code.length - 1].labels = [...reader.list(label), label()];
        break;
      // A deep chain of plain calls is unwound whenever fuel runs out, so a tail call need not be special.
      case Op.returnCall:
        code.push(op(Op.call, reader.unsigned()), op(Op.return));
        break;
      case Op.returnCallIndirect:
        code.push(op(Op.callIndirect, reader.unsigned(), reader.unsigned()), op(Op.return));
        break;
      default:
        code.push(decodeSimple(reader, opcode));
    }
  }
  return code;
}

function prefixed(prefix: number, opcode: number): number {
  if (opcode > 0xff) throw new UnsupportedModuleError('it uses relaxed SIMD');
  return (prefix << 8) | opcode;
}

const takesIndex = (opcode: number): boolean =>
  (opcode >= Op.localGet && opcode <= Op.globalSet) || opcode === Op.call || opcode === Op.refFunc;
const hasAddress = (immediate: Immediate | undefined): boolean => immediate === 'memory' || immediate === 'memoryLane';

function decodeSimple(reader: Reader, opcode: number): Instruction {
  if (takesIndex(opcode)) return op(opcode, reader.unsigned());
  if (opcode === Op.i32Const) return op(opcode, reader.signed());
  if (opcode === Op.callIndirect) return op(opcode, reader.unsigned(), reader.unsigned());
  if (opcode === Op.unreachable || opcode === Op.return || opcode === Op.select) return op(opcode);
  if (opcode === TYPED_SELECT) {
    reader.list(() => checkValueType(reader.signed()));
    return op(Op.select);
  }
  const immediate = shapes.get(opcode)?.immediate;
  if (immediate === undefined) throw new UnsupportedModuleError(`it uses ${describe(opcode)}`);
  const alignment = hasAddress(immediate) ? reader.unsigned() : 0;
  if (alignment >= HAS_MEMORY_INDEX) throw new UnsupportedModuleError('it uses the encoding for several memories');
  const offset = hasAddress(immediate) ? reader.unsigned() : 0;
  if (immediate === 0 || immediate === 'memory') return op(opcode, offset, alignment);
  const instruction = new Instruction(opcode, offset, alignment);
  instruction.raw = reader.span(() => {
    if (typeof immediate === 'number') reader.take(immediate);
    else if (immediate === 'memoryLane') reader.byte();
    else reader.unsigned();
    if (immediate === 'twoNumbers') reader.unsigned();
  });
  return instruction;
}

function describe(opcode: number): string {
  if (EXNREF_OPCODES.includes(opcode)) return 'exception handling with exnref, where only the legacy form is supported';
  return isAtomic(opcode) ? 'threads' : `the unsupported instruction 0x${opcode.toString(16)}`;
}

/** Writes `code` and the `end` that follows a body. `functionIndex` maps a function to its final number. */
export function encodeCode(writer: Writer, code: readonly Instruction[], functionIndex: readonly number[]): void {
  const depths = new Map<Instruction | undefined, number>();
  const writeLabel = (label?: Instruction): void => writer.unsigned(depths.size - 1 - (depths.get(label) as number));
  for (const instruction of code) {
    const { op: opcode, value, labels } = instruction;
    if (opcode > 0xff) {
      writer.byte(opcode >> 8);
      writer.unsigned(opcode & 0xff);
    } else writer.byte(opcode);

    if (opensBlock(instruction)) {
      writer.signed(value);
      depths.set(instruction, depths.size);
    } else if (opcode === Op.end) depths.delete(instruction.label);
    else if (opcode === Op.br || opcode === Op.brIf) writeLabel(instruction.label);
    else if (labels) {
      writer.unsigned(labels.length - 1);
      labels.forEach(writeLabel);
    } else if (opcode === Op.call || opcode === Op.refFunc) writer.unsigned(functionIndex[value]);
    else if (takesIndex(opcode)) writer.unsigned(value);
    else if (opcode === Op.i32Const) writer.signed(value);
    else if (opcode === Op.callIndirect) {
      writer.unsigned(value);
      writer.unsigned(instruction.extra);
    } else if (hasAddress(shapes.get(opcode)?.immediate)) {
      writer.unsigned(instruction.extra);
      writer.unsigned(value);
    }
    if (instruction.raw) writer.append(instruction.raw);
  }
  writer.byte(Op.end);
}
