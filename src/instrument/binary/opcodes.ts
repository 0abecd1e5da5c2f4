/** Value types, as the negative numbers that also encode a block's type. */
export const I32 = -1;
export const I64 = -2;
export const F32 = -3;
export const F64 = -4;
export const V128 = -5;
export const FUNCREF = -16;
export const EXTERNREF = -17;
export const VOID = -64;
export type ValueType = number;

export const MISC = 0xfc00;
export const SIMD = 0xfd00;
export const ATOMIC = 0xfe00;

/** The opcodes that the pass names. A prefixed one has its prefix in the second byte. */
export const Op = {
  unreachable: 0x00,
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  else: 0x05,
  try: 0x06,
  catch: 0x07,
  throw: 0x08,
  rethrow: 0x09,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  return: 0x0f,
  call: 0x10,
  callIndirect: 0x11,
  returnCall: 0x12,
  returnCallIndirect: 0x13,
  delegate: 0x18,
  catchAll: 0x19,
  drop: 0x1a,
  select: 0x1b,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  i32Load: 0x28,
  i32Store: 0x36,
  memoryGrow: 0x40,
  i32Const: 0x41,
  i64Const: 0x42,
  f32Const: 0x43,
  f64Const: 0x44,
  eqz: 0x45,
  eq: 0x46,
  ne: 0x47,
  ltS: 0x48,
  gtS: 0x4a,
  gtU: 0x4b,
  leS: 0x4c,
  add: 0x6a,
  sub: 0x6b,
  divU: 0x6e,
  remU: 0x70,
  and: 0x71,
  shrU: 0x76,
  i64Add: 0x7c,
  i64Or: 0x84,
  i64Shl: 0x86,
  i64ShrU: 0x88,
  wrap: 0xa7,
  extendU: 0xad,
  f32Bits: 0xbc,
  f64Bits: 0xbd,
  f32FromBits: 0xbe,
  f64FromBits: 0xbf,
  refFunc: 0xd2,
  memoryInit: MISC | 8,
  dataDrop: MISC | 9,
  memoryCopy: MISC | 10,
  memoryFill: MISC | 11,
  v128Load: SIMD | 0,
  v128Store: SIMD | 11,
  v128Const: SIMD | 12,
  extractLane32: SIMD | 27,
  replaceLane32: SIMD | 28,
  /** Not wasm: where a loop steers a resuming function on towards its site. */
  dispatch: -1,
  /** Not wasm: where `setjmp` stores the live locals. */
  saveJump: -2,
} as const;

/** What follows an opcode: an address, an address and a lane, so many raw bytes, or LEB128 numbers. */
export type Immediate = 'memory' | 'memoryLane' | number | 'oneNumber' | 'twoNumbers';

export interface Shape {
  readonly pops: number;
  readonly pushes: ValueType;
  readonly immediate: Immediate;
}

/** The instructions whose effect on the stack follows from their opcode alone. */
export const shapes = new Map<number, Shape>();

function define(prefix: number, ranges: string, pops: number, pushes: ValueType, immediate: Immediate = 0): void {
  for (const range of ranges.split(' ')) {
    const [first, last = first] = range.split('-').map((digits) => Number.parseInt(digits, 16));
    for (let op = first; op <= last; op++) shapes.set(prefix | op, { pops, pushes, immediate });
  }
}

define(0, '01', 0, VOID);
define(0, '1a', 1, VOID);
define(0, '28 2c-2f', 1, I32, 'memory');
define(0, '29 30-35', 1, I64, 'memory');
define(0, '2a', 1, F32, 'memory');
define(0, '2b', 1, F64, 'memory');
define(0, '36-3e', 2, VOID, 'memory');
define(0, '3f', 0, I32, 'oneNumber');
define(0, '40', 1, I32, 'oneNumber');
define(0, '41', 0, I32);
define(0, '42', 0, I64, 'oneNumber');
define(0, '43', 0, F32, 4);
define(0, '44', 0, F64, 8);
define(0, '45 50 67-69 a7-ab bc c0-c1 d1', 1, I32);
define(0, '46-4f 51-66 6a-78', 2, I32);
define(0, '79-7b ac-b1 bd c2-c4', 1, I64);
define(0, '7c-8a', 2, I64);
define(0, '8b-91 b2-b6 be', 1, F32);
define(0, '92-98', 2, F32);
define(0, '99-9f b7-bb bf', 1, F64);
define(0, 'a0-a6', 2, F64);
define(0, 'd2', 0, FUNCREF);
define(MISC, '00-03', 1, I32);
define(MISC, '04-07', 1, I64);
define(MISC, '08 0a', 3, VOID, 'twoNumbers');
define(MISC, '09', 0, VOID, 'oneNumber');
define(MISC, '0b', 3, VOID, 'oneNumber');
define(SIMD, '0e 23-4c 4e-51 65-66 6b-73 76-79 7b 82 85-86 8b-93 95-9f ab-bf cb-df e4-eb f0-f7', 2, V128);
define(SIMD, '0f-14 4d 5e-62 67-6a 74-75 7a 7c-81 87-8a 94 a0-a1 a7-aa c0-c1 c7-ca e0-e3 ec-ef f8-ff', 1, V128);
define(SIMD, '53 63-64 83-84 a3-a4 c3-c4', 1, I32);
define(SIMD, '52', 3, V128);
define(SIMD, '00-0a 5c-5d', 1, V128, 'memory');
define(SIMD, '0b', 2, VOID, 'memory');
define(SIMD, '0c', 0, V128, 16);
define(SIMD, '0d', 2, V128, 16);
define(SIMD, '15-16 18-19 1b', 1, I32, 1);
define(SIMD, '1d', 1, I64, 1);
define(SIMD, '1f', 1, F32, 1);
define(SIMD, '21', 1, F64, 1);
define(SIMD, '17 1a 1c 1e 20 22', 2, V128, 1);
define(SIMD, '54-57', 2, V128, 'memoryLane');
define(SIMD, '58-5b', 2, VOID, 'memoryLane');
// Waiting and waking are left out: they need shared memory.
define(ATOMIC, '03', 0, VOID, 1);
define(ATOMIC, '10 12-13', 1, I32, 'memory');
define(ATOMIC, '11 14-16', 1, I64, 'memory');
define(ATOMIC, '17-1d', 2, VOID, 'memory');
define(ATOMIC, '1e 20-21 25 27-28 2c 2e-2f 33 35-36 3a 3c-3d 41 43-44', 2, I32, 'memory');
define(ATOMIC, '1f 22-24 26 29-2b 2d 30-32 34 37-39 3b 3e-40 42 45-47', 2, I64, 'memory');
define(ATOMIC, '48 4a-4b', 3, I32, 'memory');
define(ATOMIC, '49 4c-4e', 3, I64, 'memory');

export const isAtomic = (opcode: number): boolean => opcode >= ATOMIC;
export const isLoad = (opcode: number): boolean => opcode >= Op.i32Load && opcode < Op.i32Store;
