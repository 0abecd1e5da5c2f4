import type { ByteString } from '../base/bytes.ts';
import type { RemoteCall, RemoteResult } from './remote-calls.ts';

/** What passes between a command that runs on the host and the process that stands for it in the slot. */

/** A program's name starts with this if it is one of the option `commands`. */
export const COMMAND_PREFIX = 'command:';

export type CommandCall = RemoteCall | readonly [name: 'peekInput' | 'startReal', args: unknown[]];

/** Several may be under way, so each has a number. Zero asks for no result. */
export type CommandRequest = readonly [id: number, call: CommandCall];
export type CommandReply = readonly [id: number, result: RemoteResult];

export interface CommandStart {
  readonly kind: 'started';
  readonly name: ByteString;
  readonly argv: readonly ByteString[];
  readonly env: readonly ByteString[];
  readonly cwd: ByteString;
}

export type CommandEvent =
  | CommandStart
  | { readonly kind: 'results'; readonly results: readonly CommandReply[] }
  | { readonly kind: 'killed'; readonly signal: number };
