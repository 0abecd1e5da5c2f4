import { BLOCKED, EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import { ClockId } from '../../kernel/calls/system.ts';
import { TRANSFER_STEP } from '../../kernel/limits.ts';
import type { Binding, Guest } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';

const CLOCK_RESOLUTION_NS = 1000;

export const toNanoseconds = (milliseconds: number): bigint => BigInt(Math.round(milliseconds * 1000)) * 1000n;

const sizesOf =
  (list: 'argv' | 'env'): Binding =>
  ({ calls, process, memory }: Guest, countOut: Pointer, bytesOut: Pointer): Errno | 0 => {
    const commandLine = calls.commandLine(process);
    if (isErrno(commandLine)) return commandLine;
    let bytes = 0;
    for (const string of commandLine[list]) bytes += string.length + 1;
    memory.set32(countOut, commandLine[list].length);
    memory.set32(bytesOut, bytes);
    return 0;
  };

const stringsOf =
  (list: 'argv' | 'env'): Binding =>
  ({ calls, process, memory }: Guest, pointers: Pointer, buffer: Pointer): Errno | 0 => {
    const commandLine = calls.commandLine(process);
    if (isErrno(commandLine)) return commandLine;
    const strings = commandLine[list];
    for (let index = 0, at = buffer; index < strings.length; index++) {
      memory.set32(pointers + 4 * index, at);
      at = memory.setCString(at, strings[index]);
    }
    return 0;
  };

export const wasiEnvironment = {
  args_sizes_get: sizesOf('argv'),
  args_get: stringsOf('argv'),
  environ_sizes_get: sizesOf('env'),
  environ_get: stringsOf('env'),

  clock_time_get({ calls, process, memory }: Guest, clock: number, _precision: bigint, out: Pointer): Errno | 0 {
    const reading = calls.clockTime(process, clock);
    if (isErrno(reading)) return reading;
    memory.setBig64(out, toNanoseconds(reading.time));
    return 0;
  },

  clock_res_get({ memory }: Guest, clock: number, out: Pointer): Errno | 0 {
    if (clock >>> 0 > ClockId.thread) return EINVAL;
    memory.set64(out, CLOCK_RESOLUTION_NS);
    return 0;
  },

  random_get({ calls, process, memory }: Guest, buffer: Pointer, count: number): Errno | 0 {
    const target = memory.slice(buffer, count >>> 0);
    const done = process.call?.progress ?? 0;
    const bytes = calls.random(process, Math.min(target.length - done, TRANSFER_STEP));
    if (isErrno(bytes)) return bytes;
    target.set(bytes, done);
    if (done + bytes.length === target.length) return 0;
    process.continuedCall().progress = done + bytes.length;
    return BLOCKED;
  },

  sched_yield: ({ calls, process }: Guest): Errno | 0 => calls.yield(process),

  proc_exit: ({ calls, process }: Guest, code: number): Errno | 0 => calls.exit(process, code),
};
