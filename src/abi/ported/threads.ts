import { type Errno, isErrno } from '../../base/errno.ts';
import { Register } from '../../instrument/contract.ts';
import type { Process } from '../../kernel/process/process.ts';
import { check, type Fields, type Saved } from '../../kernel/state/saved.ts';
import { atStart, type Place, placeIn, savePlace } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';
import type { PortedGuest } from './guest.ts';
import type { PortedInstance } from './instance.ts';

/** Offsets in `struct hermitsh_thread`. */
const Field = { stackPointer: 0, framePointer: 4, framesStart: 8, framesEnd: 12 } as const;
const REGISTERS_BYTES = 16;

export interface GuestThread {
  /** Where its registers are while it does not run. Null for the thread that uses the program's own stack. */
  readonly registers: Pointer;
  readonly place: Place;
}

/** A process's threads, by id. Only one that has made a thread, or was forked from one that has, needs this. */
export type GuestThreads = Map<number, GuestThread>;

export const runningThread = (threads: GuestThreads, { thread }: Process): GuestThread =>
  threads.get(thread.tid) as GuestThread;

export function createThread(guest: PortedGuest, registers: Pointer, tidOut: Pointer): Errno | 0 {
  const { memory, calls, process } = guest;
  memory.check(registers, REGISTERS_BYTES);
  memory.check(tidOut, 4);
  const tid = calls.createThread(process);
  if (isErrno(tid)) return tid;
  (guest.threads ?? guest.beginThreads(0)).set(tid, { registers, place: atStart() });
  memory.set32(tidOut, tid);
  return 0;
}

export function exitThread(guest: PortedGuest, word: Pointer): 0 {
  const { memory, calls, process } = guest;
  memory.set32(word, 0);
  guest.threads?.delete(process.thread.tid);
  calls.exitThread(process, word);
  guest.abandon();
  return 0;
}

export const copyThreads = (threads: GuestThreads): GuestThreads =>
  new Map([...threads].map(([tid, thread]) => [tid, { ...thread, place: { ...thread.place } }]));

export const saveThreads = (threads: GuestThreads): Fields[] =>
  [...threads].map(([tid, { registers, place }]) => ({ tid, registers, place: savePlace(place) }));

export function threadsIn(saved: Saved, key: string, process: Process): GuestThreads | undefined {
  const threads: GuestThreads = new Map(
    saved
      .records(key)
      .map((one) => [one.int('tid'), { registers: one.word('registers'), place: placeIn(one.record('place')) }]),
  );
  const areKnown = (): boolean =>
    threads.size === 0 ? process.threads.length === 1 : process.threads.every(({ tid }) => threads.has(tid));
  saved.later('linked', () => check(areKnown(), 'a thread has nothing to run'));
  return threads.size > 0 ? threads : undefined;
}

/**
 * Calls `proceed` with a thread's registers in place. Afterwards the instance's are the first thread's again, so that
 * whatever copies or moves a process need know nothing of threads.
 */
export function runAs(
  { memory, exports }: PortedInstance,
  threads: GuestThreads,
  tid: number,
  proceed: () => number,
): number {
  const { registers } = threads.get(tid) as GuestThread;
  exports.__hermitsh_switch_thread?.(registers);
  if (registers === 0) return proceed();

  const [stackPointer, framePointer, lowestStack] = [
    Register.stackPointer,
    Register.framePointer,
    Register.lowestStack,
  ].map((at) => memory.i32(at));
  const framesStart = memory.i32(registers + Field.framesStart);
  const framesEnd = memory.i32(registers + Field.framesEnd);
  memory.set32(Register.stackPointer, memory.i32(registers + Field.stackPointer));
  memory.set32(Register.lowestStack, memory.i32(registers + Field.stackPointer));
  memory.set32(Register.framePointer, memory.i32(registers + Field.framePointer));
  const left = proceed();
  if (memory.i32(Register.lowestStack) < framesEnd || memory.i32(Register.framePointer) < framesStart)
    throw new RangeError('the stack of one of its threads overflowed');
  // One that has ended may have freed them.
  if (threads.has(tid)) {
    memory.set32(registers + Field.stackPointer, memory.i32(Register.stackPointer));
    memory.set32(registers + Field.framePointer, memory.i32(Register.framePointer));
  }
  memory.set32(Register.stackPointer, stackPointer);
  memory.set32(Register.framePointer, framePointer);
  memory.set32(Register.lowestStack, lowestStack);
  return left;
}
