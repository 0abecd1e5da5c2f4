import type { ByteString } from '../base/bytes.ts';
import type { Errno } from '../base/errno.ts';

/** What passes between a command that runs on the host and the process that stands for it in the slot. */

/** A program's name starts with this if it is one of the option `commands`. */
export const COMMAND_PREFIX = 'command:';

/** Each descriptor has at most one request under way. */
export type CommandRequest =
  | { readonly kind: 'read'; readonly fd: number }
  | { readonly kind: 'write'; readonly fd: number; readonly bytes: Uint8Array }
  /** Its `fd` is a negative number that only tells it from other sleeps. */
  | { readonly kind: 'sleep'; readonly fd: number; readonly milliseconds: number }
  | { readonly kind: 'close'; readonly fd: number }
  | { readonly kind: 'exit'; readonly code: number };

/** The bytes that a read gave, zero for a write or sleep that is done, or why either failed. */
export type CommandResult = readonly [fd: number, outcome: Uint8Array | Errno];

export interface CommandStart {
  readonly kind: 'started';
  readonly name: ByteString;
  readonly argv: readonly ByteString[];
  readonly env: readonly ByteString[];
  readonly cwd: ByteString;
}

export type CommandEvent =
  | CommandStart
  | { readonly kind: 'results'; readonly results: readonly CommandResult[] }
  | { readonly kind: 'killed'; readonly signal: number };
