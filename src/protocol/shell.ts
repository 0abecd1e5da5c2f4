import type { RemoteResult } from './remote-calls.ts';

/** What a sandbox's kernel sends to an interactive bash in the shell worker, which sends it remote calls. */

export type ToShell =
  | readonly [kind: 'start', key: string, memoryLimit: number]
  | readonly [kind: 'result', result: RemoteResult, handlerDue: boolean]
  | readonly [kind: 'signal']
  | readonly [kind: 'end'];

/** The calls that the shell does not wait for. */
export const UNANSWERED: readonly string[] = ['useMemory', 'crash'];
