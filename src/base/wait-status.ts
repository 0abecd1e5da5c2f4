/** The status word of wait(2). For death by a signal it is that signal's number. */

export const CONTINUED_STATUS = 0xffff;
export const exitedStatus = (code: number): number => (code & 0xff) << 8;
export const stoppedStatus = (signal: number): number => (signal << 8) | 0x7f;

/** The signal that ended a process, or zero. */
export const fatalSignal = (status: number): number => status & 0x7f;

/** As a shell reports it. */
export const exitCodeOf = (status: number): number => (fatalSignal(status) ? 128 + fatalSignal(status) : status >> 8);
