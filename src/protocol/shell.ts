import type { PortedState } from '../abi/ported/guest.ts';
import type { RemoteCall, RemoteResult } from './remote-calls.ts';

/** What a sandbox's kernel sends to an interactive bash in the shell worker, which sends it remote calls. */

export type ToShell =
  | readonly [kind: 'start', key: string, memoryLimit: number, state?: PortedState]
  | readonly [kind: 'result', result: RemoteResult, handlerDue: boolean]
  | readonly [kind: 'signal']
  | readonly [kind: 'save']
  /** Asks for the shell itself, until the next `start`. */
  | readonly [kind: 'leave']
  | readonly [kind: 'end'];

/** The answer to `save` or `leave` comes after every call that the shell has made so far. */
export type FromShell =
  RemoteCall | readonly [kind: 'saved', state: PortedState] | readonly [kind: 'left', state: PortedState];

/** The calls that the shell does not wait for. */
export const UNANSWERED: readonly string[] = ['useMemory', 'crash'];
