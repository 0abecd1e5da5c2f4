import { type Errno, isErrno } from '../../base/errno.ts';
import { PATH_MAX } from '../../fs/locate.ts';
import type { Guest } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';

/** The imports that bash's patches declare. */
export const posixBash = {
  read_line: (
    { calls, process, memory }: Guest,
    fd: number,
    buffer: Pointer,
    size: number,
    delimiter: number,
  ): number | Errno =>
    calls.readLine(process, fd, memory.bytes, memory.check(buffer, size >>> 0), size >>> 0, delimiter),

  command_done: ({ calls, process, memory }: Guest, status: number, cwd: Pointer): Errno | 0 =>
    calls.scriptDone(process, status, memory.cString(cwd, PATH_MAX)),

  next_command({ calls, process, memory }: Guest, buffer: Pointer, size: number): number | Errno {
    const script = calls.nextScript(process, size);
    if (isErrno(script)) return script;
    if (script.length <= size) memory.setString(buffer, script);
    return script.length;
  },
};
