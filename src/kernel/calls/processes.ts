import type { ByteString } from '../../base/bytes.ts';
import { WCONTINUED, WNOHANG, WNOWAIT, WUNTRACED } from '../../base/constants.ts';
import { EACCES, ECHILD, EINVAL, EPERM, type Errno, ESRCH, isErrno, REFUSED } from '../../base/errno.ts';
import { CONTINUED_STATUS, exitedStatus } from '../../base/wait-status.ts';
import { isOrIsRoot, isRoot } from '../../fs/credentials.ts';
import type { ResourceLimit } from '../limits.ts';
import { REFUSED_STATUS } from '../process/consent.ts';
import { checkArgumentSize, execute } from '../process/exec.ts';
import { exitProcess, forkProcess, reap } from '../process/lifecycle.ts';
import type { Process } from '../process/process.ts';
import type { Launch } from '../process/task.ts';
import { PosixSession } from '../terminal/terminal.ts';

const NICE_RANGE = 20;

export interface ChildReport {
  readonly pid: number;
  readonly status: number;
  readonly cpuMs: number;
  readonly peakBytes: number;
}

const processOf = (caller: Process, pid: number): Process | undefined =>
  pid === 0 ? caller : caller.kernel.processes.get(pid);

/** prlimit(2): all of the target's ids must be the caller's real ones. */
function mayInspect({ credentials }: Process, target: Process): boolean {
  const matches = (kind: 'user' | 'group'): boolean =>
    Object.values(target.credentials[kind]).every((id) => id === credentials[kind].real);
  return isRoot(credentials) || (matches('user') && matches('group'));
}

function hasReport({ report, exited }: Process, options: number): boolean {
  if (report === undefined) return false;
  return exited || (options & (report === CONTINUED_STATUS ? WCONTINUED : WUNTRACED)) !== 0;
}

export const processCalls = {
  /** `copy` makes the child's task from the caller's. */
  fork(process: Process, copy: Launch): number | Errno {
    const child = forkProcess(process, copy);
    return isErrno(child) ? child : child.pid;
  },

  execve(process: Process, path: ByteString, argv: readonly ByteString[], env: readonly ByteString[]): Errno | 0 {
    const errno = checkArgumentSize(argv, env) || execute(process, path, argv, env);
    // After an errno, its caller would try the rest of PATH, and report a status of its own.
    return errno === REFUSED ? processCalls.exit(process, REFUSED_STATUS) : errno;
  },

  exit(process: Process, code: number): 0 {
    exitProcess(process, exitedStatus(code));
    return 0;
  },

  /** Ends the caller as if by a signal that it cannot catch, because its program cannot go on. */
  crash(process: Process, signal: number, reason: string): 0 {
    process.fault = reason;
    exitProcess(process, signal);
    return 0;
  },

  /** Zero means that WNOHANG found nothing to report. */
  wait(process: Process, pid: number, options: number): ChildReport | 0 | Errno {
    const group = pid === 0 ? process.pgid : -pid;
    let waitsForSomeone = false;
    for (const child of process.children) {
      if (pid > 0 ? child.pid !== pid : pid !== -1 && child.pgid !== group) continue;
      waitsForSomeone = true;
      if (!hasReport(child, options)) continue;
      const report = {
        pid: child.pid,
        status: child.report as number,
        cpuMs: child.cpuMs + child.childrenCpuMs,
        peakBytes: Math.max(child.peakBytes, child.childrenPeakBytes),
      };
      if (options & WNOWAIT) return report;
      child.report = undefined;
      if (child.exited) {
        process.childrenCpuMs += report.cpuMs;
        process.childrenPeakBytes = Math.max(process.childrenPeakBytes, report.peakBytes);
        reap(child);
      }
      return report;
    }
    if (!waitsForSomeone) return ECHILD;
    return options & WNOHANG ? 0 : process.block(process.childChanged);
  },

  commandLine(process: Process): { readonly argv: readonly ByteString[]; readonly env: readonly ByteString[] } {
    return { argv: process.selection?.concat(process.argv) ?? process.argv, env: process.env };
  },

  getpgid(process: Process, pid: number): number | Errno {
    return processOf(process, pid)?.pgid ?? ESRCH;
  },

  setpgid(process: Process, pid: number, requested: number): Errno | 0 {
    if (requested < 0) return EINVAL;
    const target = processOf(process, pid);
    if (!target || (target !== process && target.parent !== process)) return ESRCH;
    const pgid = requested || target.pid;
    if (target.posixSession !== process.posixSession) return EPERM;
    if (target !== process && target.hasExecuted) return EACCES;
    if (target.posixSession.id === target.pid) return EPERM;
    if (
      pgid !== target.pid &&
      !process.kernel.group(pgid).some(({ posixSession }) => posixSession === process.posixSession)
    )
      return EPERM;
    target.pgid = pgid;
    return 0;
  },

  getsid(process: Process, pid: number): number | Errno {
    return processOf(process, pid)?.posixSession.id ?? ESRCH;
  },

  setsid(process: Process): number | Errno {
    if (process.kernel.group(process.pid).length > 0) return EPERM;
    process.posixSession = new PosixSession(process.pid);
    process.pgid = process.pid;
    return process.pid;
  },

  /** Returns the limit from before. */
  prlimit(process: Process, pid: number, resource: number, limit?: ResourceLimit): ResourceLimit | Errno {
    const target = processOf(process, pid);
    if (!target) return ESRCH;
    if (target !== process && !mayInspect(process, target)) return EPERM;
    const previous = target.limits[resource];
    if (!previous || (limit && limit.soft > limit.hard)) return EINVAL;
    // Root can raise a limit only to where the sandbox began.
    const ceiling = isRoot(process.credentials) ? process.kernel.resourceLimits[resource] : previous;
    if (limit && limit.hard > ceiling.hard) return EPERM;
    if (limit) target.limits = target.limits.with(resource, limit);
    return previous;
  },

  getpriority(process: Process, pid: number): number | Errno {
    const target = processOf(process, pid);
    return target ? NICE_RANGE - target.nice : ESRCH;
  },

  /** Niceness is kept and inherited. Turns stay equal. */
  setpriority(process: Process, pid: number, nice: number): Errno | 0 {
    const target = processOf(process, pid);
    if (!target) return ESRCH;
    const { credentials } = process;
    const { real, effective } = target.credentials.user;
    if (!isOrIsRoot(credentials, real) && !isOrIsRoot(credentials, effective)) return EPERM;
    if (nice < target.nice && !isRoot(credentials)) return EACCES;
    target.nice = Math.max(-NICE_RANGE, Math.min(nice, NICE_RANGE - 1));
    return 0;
  },
};
