import type { ByteString } from '../../base/bytes.ts';
import { E2BIG, EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import { PATH_MAX } from '../../fs/locate.ts';
import { MAX_GROUPS } from '../../kernel/calls/identity.ts';
import { MAX_ARGUMENT_BYTES, MAX_ARGUMENT_LENGTH } from '../../kernel/limits.ts';
import type { Guest } from '../guest.ts';
import type { GuestMemory, Pointer } from '../guest-memory.ts';

const UTSNAME_FIELD_BYTES = 65;
const UNLIMITED = -1;

/** A list of C strings, unless it is far past the kernel's limit. */
function stringsAt(memory: GuestMemory, list: Pointer): ByteString[] | undefined {
  const strings: ByteString[] = [];
  for (let at = list, total = 0; list !== 0 && memory.i32(at) !== 0; at += 4) {
    const string = memory.cString(memory.i32(at), MAX_ARGUMENT_LENGTH);
    strings.push(string);
    total += string.length + 4;
    if (total > MAX_ARGUMENT_BYTES) return undefined;
  }
  return strings;
}

const kibibytes = (bytes: number): number => Math.ceil(bytes / 1024);
const limitAt = (memory: GuestMemory, at: Pointer): number => (memory.i64(at) < 0 ? Infinity : memory.i64(at));

function setNumbers(memory: GuestMemory, out: Pointer, numbers: readonly number[]): 0 {
  if (out)
    for (const [index, value] of numbers.entries())
      memory.set64(out + 8 * index, value === Infinity ? UNLIMITED : Math.floor(value));
  return 0;
}

export const posixProcesses = {
  execve({ calls, process, memory }: Guest, path: Pointer, argvList: Pointer, envList: Pointer): Errno | 0 {
    const argv = stringsAt(memory, argvList);
    const env = stringsAt(memory, envList);
    return argv && env ? calls.execve(process, memory.cString(path, PATH_MAX), argv, env) : E2BIG;
  },

  wait(
    { calls, process, memory }: Guest,
    pid: number,
    status: Pointer,
    options: number,
    cpuOut: Pointer,
    peakOut: Pointer,
  ): number | Errno {
    const report = calls.wait(process, pid, options);
    if (report === 0 || isErrno(report)) return report;
    if (status) memory.set32(status, report.status);
    if (cpuOut) memory.set64(cpuOut, Math.floor(report.cpuMs * 1000));
    if (peakOut) memory.set32(peakOut, kibibytes(report.peakBytes));
    return report.pid;
  },

  getid: ({ calls, process }: Guest, which: number): number | Errno => calls.getid(process, which),
  getpgid: ({ calls, process }: Guest, pid: number): number | Errno => calls.getpgid(process, pid),
  setpgid: ({ calls, process }: Guest, pid: number, pgid: number): Errno | 0 => calls.setpgid(process, pid, pgid),
  getsid: ({ calls, process }: Guest, pid: number): number | Errno => calls.getsid(process, pid),
  setsid: ({ calls, process }: Guest): number | Errno => calls.setsid(process),
  getpriority: ({ calls, process }: Guest, pid: number): number | Errno => calls.getpriority(process, pid),
  setpriority: ({ calls, process }: Guest, pid: number, nice: number): Errno | 0 =>
    calls.setpriority(process, pid, nice),

  setids: ({ calls, process }: Guest, which: number, real: number, effective: number, saved: number): Errno | 0 =>
    calls.setids(process, which, { real: real >>> 0, effective: effective >>> 0, saved: saved >>> 0 }),

  getgroups({ calls, process, memory }: Guest, capacity: number, out: Pointer): number | Errno {
    const groups = calls.getgroups(process);
    if (isErrno(groups)) return groups;
    if (capacity === 0) return groups.length;
    if (capacity < groups.length) return EINVAL;
    for (const [index, gid] of groups.entries()) memory.set32(out + 4 * index, gid);
    return groups.length;
  },

  setgroups({ calls, process, memory }: Guest, length: number, list: Pointer): Errno | 0 {
    if (length >>> 0 > MAX_GROUPS) return EINVAL;
    return calls.setgroups(
      process,
      Array.from({ length }, (_, index) => memory.u32(list + 4 * index)),
    );
  },

  prlimit({ calls, process, memory }: Guest, pid: number, resource: number, set: Pointer, old: Pointer): Errno | 0 {
    const previous = calls.prlimit(
      process,
      pid,
      resource,
      set ? { soft: limitAt(memory, set), hard: limitAt(memory, set + 8) } : undefined,
    );
    return isErrno(previous) ? previous : setNumbers(memory, old, [previous.soft, previous.hard]);
  },

  cputime({ calls, process, memory }: Guest, out: Pointer): Errno | 0 {
    const times = calls.cputime(process);
    return isErrno(times) ? times : setNumbers(memory, out, [times.ownMs * 1000, times.childrenMs * 1000]);
  },

  peak_memory({ calls, process }: Guest, ofChildren: number): number | Errno {
    const bytes = calls.peakBytes(process, ofChildren !== 0);
    return isErrno(bytes) ? bytes : kibibytes(bytes);
  },

  processors: ({ calls, process }: Guest): number | Errno => calls.processors(process),

  sysinfo({ calls, process, memory }: Guest, out: Pointer): Errno | 0 {
    const info = calls.sysinfo(process);
    if (isErrno(info)) return info;
    return setNumbers(memory, out, [info.uptimeMs / 1000, info.totalMemory, info.freeMemory, info.processes]);
  },

  uname({ calls, process, memory }: Guest, out: Pointer): Errno | 0 {
    const names = calls.uname(process);
    if (isErrno(names)) return names;
    for (const [index, name] of names.entries()) memory.setCString(out + index * UTSNAME_FIELD_BYTES, name);
    return 0;
  },
};
