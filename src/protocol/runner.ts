import type { PortedState } from '../abi/ported/guest.ts';
import type { RemoteCall, RemoteResult } from './remote-calls.ts';

/** The messages on a line: between a sandbox's kernel, and the runner that runs one of its programs in another worker. */

/** An interactive bash in the shell worker, or a busy process in a slot that was idle. */
export type RunnerKind = 'shell' | 'spread';

/** What a runner may answer by itself until the next result: reads of `input` from `bytes`, and writes that fit. */
export interface Advance {
  readonly input: number;
  bytes: Uint8Array;
  readonly output: number;
  room: number;
}

/** A runner cannot wait for an answer when a heap grows, so it is told how much memory the process may have in all. */
export type ToRunner =
  | readonly [kind: 'start', key: string, mostMemory: number, state?: PortedState]
  | readonly [kind: 'result', result: RemoteResult, handlerDue: boolean, mostMemory: number, advance?: Advance]
  | readonly [kind: 'room', mostMemory: number]
  | readonly [kind: 'signal']
  /** Asks for the program itself, until the next `start`. A call that has had no result will get none. */
  | readonly [kind: 'leave']
  | readonly [kind: 'end'];

/** What a program has done since the last. */
export interface Work {
  fuel: number;
  ms: number;
  /** How much of its advance it has read, and what it has written there. Both came before `calls`. */
  taken: number;
  written?: Uint8Array;
  /** Only the last can be one that it waits for. */
  readonly calls: RemoteCall[];
  /** The memory that it has asked for in vain. */
  refusedBytes?: number;
  /** It cannot go on there, or the slot is needed. */
  wantsHome: boolean;
}

export type FromRunner =
  readonly [kind: 'ready'] | readonly [kind: 'worked', work: Work] | readonly [kind: 'left', state: PortedState];

/** The calls that a program does not wait for. */
export const UNANSWERED: readonly string[] = ['useMemory', 'crash'];

/** The buffers of a state that nothing else refers to. */
export const buffersOf = ({ image }: PortedState): ArrayBuffer[] =>
  image?.parts.map(({ buffer }) => buffer as ArrayBuffer) ?? [];
