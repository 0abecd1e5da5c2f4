import type { ByteString } from '../../base/bytes.ts';
import { EPERM, type Errno } from '../../base/errno.ts';
import type { ScriptSource } from '../process/job.ts';
import type { Process } from '../process/process.ts';

const sourceOf = (process: Process): ScriptSource | undefined =>
  process.job?.leader === process ? process.job.scripts : undefined;

/** The calls of a named session's shell. No other process may make them. */
export const sessionCalls = {
  scriptDone(process: Process, status: number, cwd: ByteString): Errno | 0 {
    const source = sourceOf(process);
    source?.scriptDone(status, cwd);
    return source ? 0 : EPERM;
  },

  /** Waits for a script, and takes it if it is no longer than `room`. */
  nextScript(process: Process, room: number): ByteString | Errno {
    return sourceOf(process)?.nextScript(room) ?? EPERM;
  },
};
