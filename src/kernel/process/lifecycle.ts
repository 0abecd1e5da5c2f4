import { RLIMIT_NPROC, SIGCHLD, SIGCONT, SIGHUP } from '../../base/constants.ts';
import { EAGAIN, ENOMEM, type Errno } from '../../base/errno.ts';
import { CONTINUED_STATUS, fatalSignal } from '../../base/wait-status.ts';
import { endNotices, noteNoMemory } from '../notices.ts';
import { dropQuestion } from './consent.ts';
import { Descriptors } from './descriptors.ts';
import { isOrphanedGroup } from './groups.ts';
import type { Process } from './process.ts';
import { SA_NOCLDSTOP, SA_NOCLDWAIT, SIG_IGN } from './signal-state.ts';
import { passPoint, rankAt } from './switch-points.ts';
import type { Launch } from './task.ts';

const ChildCode = { exited: 1, killed: 2, stopped: 5, continued: 6 } as const;
const FUEL_PER_FORK = 1000;

export function forkProcess(parent: Process, launch: Launch): Process | Errno {
  const { kernel } = parent;
  if (kernel.threadCount >= parent.limits[RLIMIT_NPROC].soft) return EAGAIN;
  if (!kernel.memory.reserve(launch.bytes)) return noteNoMemory(parent, ENOMEM);
  const child = kernel.createProcess(parent.job);
  child.memoryBytes = child.peakBytes = launch.bytes;
  child.parent = parent;
  parent.children.add(child);
  child.pgid = parent.pgid;
  child.posixSession = parent.posixSession;
  child.name = parent.name;
  child.executable = parent.executable;
  child.executablePath = parent.executablePath;
  child.argv = parent.argv;
  child.env = parent.env;
  child.credentials = parent.credentials;
  child.umask = parent.umask;
  child.nice = parent.nice;
  child.limits = parent.limits;
  child.cwd = parent.cwd;
  child.descriptors.inherit(parent.descriptors);
  if (parent.semaphores) {
    child.semaphores = new Descriptors(() => {});
    child.semaphores.inherit(parent.semaphores);
  }
  if (kernel.mappings) {
    for (const mapping of kernel.mappings.of(parent).values()) kernel.mappings.add(child, mapping);
    if (kernel.mappings.firstStale(child)) child.attention = true;
  }
  child.signals.inherit(parent.signals);
  child.task = launch.createTask(child);
  parent.charge(FUEL_PER_FORK + (launch.bytes >> 10));
  child.wake();
  if (kernel.runQueue.seed !== 0) {
    const rank = rankAt(child, 'start');
    if (rank === undefined) passPoint(parent, 'fork');
    else kernel.runQueue.holdBack(child, rank);
  }
  return child;
}

export function exitProcess(process: Process, status: number): void {
  if (process.exited) return;
  const { kernel, job, posixSession } = process;
  process.stopped = false;
  endNotices(process, status !== 0);
  if (kernel.loader.supervisor) dropQuestion(process);
  process.releaseResources();
  job?.processes.delete(process);
  if (posixSession.id === process.pid) posixSession.terminal?.leaderExited();

  const stoppedGroups = new Set<number>();
  for (const child of process.children) {
    child.parent = undefined;
    if (child.exited) reap(child);
    else if (child.stopped && child.pgid !== process.pgid) stoppedGroups.add(child.pgid);
  }
  process.children.clear();
  for (const pgid of stoppedGroups) {
    if (isOrphanedGroup(kernel, pgid)) for (const signal of [SIGHUP, SIGCONT]) kernel.signalGroup(pgid, signal);
  }

  const childAction = process.parent?.signals.action(SIGCHLD);
  tellParent(process, status);
  if (!childAction || childAction.handler === SIG_IGN || childAction.flags & SA_NOCLDWAIT) reap(process);
  if (job?.leader === process) job.observer.leaderExited(status);
}

/** Leaves a report for `wait`, and sends SIGCHLD. */
export function tellParent(process: Process, status: number): void {
  const { parent } = process;
  process.report = status;
  if (!parent) return;
  parent.childChanged.wakeAll();
  if (!process.exited && parent.signals.action(SIGCHLD).flags & SA_NOCLDSTOP) return;
  const info = (code: number, detail: number): void =>
    parent.receive({
      signal: SIGCHLD,
      code,
      senderPid: process.pid,
      senderUid: process.credentials.user.real,
      status: detail,
    });
  if (status === CONTINUED_STATUS) info(ChildCode.continued, SIGCONT);
  else if (!process.exited) info(ChildCode.stopped, status >> 8);
  else if (fatalSignal(status)) info(ChildCode.killed, fatalSignal(status));
  else info(ChildCode.exited, status >> 8);
}

export function reap(process: Process): void {
  process.parent?.children.delete(process);
  process.kernel.processes.delete(process.pid);
}
