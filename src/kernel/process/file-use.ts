import { RLIMIT_FSIZE, SIGTTIN, SIGTTOU, SIGXFSZ } from '../../base/constants.ts';
import { EAGAIN, EFBIG, EIO, type Errno } from '../../base/errno.ts';
import { WatchEvent } from '../events/watch-events.ts';
import type { OpenFile } from '../files/open-file.ts';
import { RegularFile } from '../files/volume-file.ts';
import type { Terminal } from '../terminal/terminal.ts';
import type { TerminalFile } from '../terminal/terminal-file.ts';
import { Local } from '../terminal/termios.ts';
import { atFile } from './file-points.ts';
import { isOrphanedGroup } from './groups.ts';
import type { Process } from './process.ts';
import { SIG_IGN } from './signal-state.ts';

/** What using a file can do to the process: job control may stop it, and its limit on size may signal it. */

/** Stops a background group that uses its terminal. Returns zero if the process may go on. */
export function checkForeground(
  process: Process,
  terminal: Terminal,
  signal: typeof SIGTTIN | typeof SIGTTOU,
): Errno | 0 {
  const { kernel, signals, pgid } = process;
  if (process.posixSession !== terminal.posixSession || pgid === terminal.foreground) return 0;
  if (signals.blocks(signal) || signals.action(signal).handler === SIG_IGN) return signal === SIGTTIN ? EIO : 0;
  if (isOrphanedGroup(kernel, pgid)) return EIO;
  kernel.signalGroup(pgid, signal);
  return process.block();
}

const terminalOf = (file: OpenFile): Terminal | undefined =>
  file.hasJobControl ? (file as TerminalFile).terminal : undefined;

export function readOnce(
  process: Process,
  file: OpenFile,
  target: Uint8Array,
  at: number,
  count: number,
): number | Errno {
  const terminal = terminalOf(file);
  if (!terminal?.hasKeyboard) return atFile(process, 'read', file) || file.read(process, target, at, count);
  const read = checkForeground(process, terminal, SIGTTIN) || file.read(process, target, at, count);
  const timeoutMs = read === EAGAIN ? terminal.readTimeoutMs : undefined;
  if (timeoutMs === undefined) return read;
  const deadline = process.deadlineAfter(timeoutMs);
  return process.kernel.clock.monotonic() >= deadline ? 0 : process.block(terminal.changed, deadline);
}

export function writeOnce(
  process: Process,
  file: OpenFile,
  source: Uint8Array,
  at: number,
  count: number,
): number | Errno {
  const fault = atFile(process, 'write', file);
  if (fault) return fault;
  const maxSize = process.limits[RLIMIT_FSIZE].soft;
  if (maxSize < Infinity && file instanceof RegularFile) {
    const room = maxSize - file.startWrite();
    return room > 0 ? file.write(process, source, at, Math.min(count, room)) : tooLarge(process);
  }
  const terminal = terminalOf(file);
  const refusal = terminal?.termios.local(Local.TOSTOP) && checkForeground(process, terminal, SIGTTOU);
  return refusal || file.write(process, source, at, count);
}

export function resize(process: Process, file: RegularFile, size: number): Errno | 0 {
  if (size > file.length && size > process.limits[RLIMIT_FSIZE].soft) return tooLarge(process);
  const failure = atFile(process, 'truncate', file) || file.resize(process, size);
  if (!failure) process.kernel.watches?.used(file, WatchEvent.modify);
  return failure;
}

function tooLarge(process: Process): Errno {
  process.signal(SIGXFSZ);
  return EFBIG;
}
