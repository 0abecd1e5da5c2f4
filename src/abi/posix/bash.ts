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

  cover_script: ({ calls, process }: Guest, fd: number): number | Errno => calls.coverScript(process, fd),

  cover_node: (
    { calls, process, memory }: Guest,
    script: number,
    start: number,
    type: number,
    name: Pointer,
    body: number,
  ): number => calls.coverCommand(process, script, start, type, body ? memory.cString(name, Infinity) : '', body),

  cover_hit: ({ calls, process }: Guest, script: number, command: number, isCall: number): 0 =>
    calls.coverRun(process, script, command, isCall !== 0),

  cover_keep_substitution: (
    { calls, process, memory }: Guest,
    script: number,
    commandStart: number,
    start: number,
    end: number,
    text: Pointer,
  ): 0 => calls.keepSubstitution(process, script, commandStart, start, end, memory.cString(text, Infinity)),

  cover_find_substitution: (
    { calls, process, memory }: Guest,
    script: number,
    command: number,
    text: Pointer,
  ): number => calls.findSubstitution(process, script, command, memory.cString(text, Infinity)),

  cover_node_again: (
    { calls, process }: Guest,
    script: number,
    substitution: number,
    next: number,
    type: number,
  ): number => calls.commandAgain(process, script, substitution, next, type),
};
