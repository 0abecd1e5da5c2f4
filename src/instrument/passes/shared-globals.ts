import { F32, F64, I32, I64, V128, type ValueType } from '../binary/opcodes.ts';
import { MainExport } from '../contract.ts';

export const Shared = {
  fuel: 'hermitsh_fuel',
  unwinding: 'hermitsh_unwinding',
  aims: 'hermitsh_aims',
  scratch: 'hermitsh_scratch',
  topFrame: 'hermitsh_top_frame',
  jumpBuffer: 'hermitsh_jump_buffer',
  jumpValue: 'hermitsh_jump_value',
} as const;

export const resultName = (type: ValueType): string => `hermitsh_result${type}`;

/** The globals that a port and its side modules have in common, since frames of both lie on one stack. */
export const SHARED_GLOBALS: ReadonlyMap<string, ValueType> = new Map([
  ...[MainExport.stackPointer, ...Object.values(Shared)].map((name) => [name, I32] as const),
  ...[I32, I64, F32, F64, V128].map((type) => [resultName(type), type] as const),
]);
