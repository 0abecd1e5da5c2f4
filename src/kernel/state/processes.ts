import { PID_MAX } from '../../base/constants.ts';
import { MAX_FILE_BYTES } from '../../fs/file-data.ts';
import { Inode } from '../../fs/inode.ts';
import { Mappings } from '../files/mappings.ts';
import { OpenFile } from '../files/open-file.ts';
import type { Kernel } from '../kernel.ts';
import { MAX_DESCRIPTORS, type ResourceLimit } from '../limits.ts';
import { Descriptors } from '../process/descriptors.ts';
import { Job } from '../process/job.ts';
import { Process, RATION } from '../process/process.ts';
import { Thread } from '../process/thread.ts';
import { PosixSession } from '../terminal/terminal.ts';
import { credentialsIn } from './credentials.ts';
import { kind } from './graph.ts';
import { check, checkRoom, type Fields, type Saved, Unsound } from './saved.ts';

/** The fields that need no more than their type checked. */
const TEXTS = ['name', 'executablePath'] as const;
const TEXTS_IF_ANY = ['fault', 'lastNotice'] as const;
const LISTS = ['argv', 'env'] as const;
const FLAGS = ['hasExecuted', 'exited', 'stopped', 'attention'] as const;
const WORDS = ['umask', 'nice', 'pgid'] as const;
const AMOUNTS = ['startedAt', 'cpuMs', 'childrenCpuMs', 'debt', 'debtBeforeCall'] as const;
const AMOUNTS_IF_ANY = ['peakBytes', 'childrenPeakBytes'] as const;
const AS_THEY_ARE = [
  ...[...TEXTS, ...TEXTS_IF_ANY, ...LISTS, ...FLAGS, ...WORDS, ...AMOUNTS, ...AMOUNTS_IF_ANY],
  ...['pid', 'job', 'parent', 'posixSession', 'credentials', 'cwd', 'selection', 'report', 'pendingNotice'],
  ...['ration', 'memoryBytes', 'task'],
] as (keyof Process)[];

function save(process: Process, kernel: Kernel): Fields {
  const { alarm, limits, threads } = process;
  const fields: Record<string, unknown> = {};
  for (const key of AS_THEY_ARE) fields[key] = process[key];
  return Object.assign(fields, {
    isReaped: kernel.processes.get(process.pid) !== process,
    limits: limits === kernel.resourceLimits ? undefined : limits,
    descriptors: process.descriptors.save(),
    semaphores: process.semaphores?.save(),
    mappings: kernel.mappings && [...kernel.mappings.of(process).values()].map((mapping) => ({ ...mapping })),
    signals: process.signals.save(),
    waiting: process.childChanged.save(),
    threads: process.exited ? undefined : threads,
    running: threads.indexOf(process.thread),
    alarm: alarm && { deadline: alarm.timer.deadline, order: alarm.timer.order, interval: alarm.interval },
  });
}

/** It has its place and its owner before anything looks for it in /proc. */
function make(saved: Saved, kernel: Kernel): Process {
  const process = new Process(kernel, saved.int('pid', 2, PID_MAX), saved.object('job', Job));
  process.credentials = credentialsIn(saved.record('credentials'));
  process.exited = saved.flag('exited');
  if (!process.exited) process.job?.processes.add(process);
  if (saved.flag('isReaped') && process.exited) return process;
  check(!kernel.processes.has(process.pid), 'two processes have one pid');
  kernel.processes.set(process.pid, process);
  checkCount(kernel);
  return process;
}

function limitsIn(saved: readonly Saved[], ceilings: readonly ResourceLimit[]): ResourceLimit[] {
  check(saved.length === ceilings.length, "a process's limits are not valid");
  return saved.map((limit, resource) => {
    const hard = Math.min(limit.number('hard'), ceilings[resource].hard);
    return { soft: Math.min(limit.number('soft'), hard), hard };
  });
}

function revive(process: Process, saved: Saved, kernel: Kernel): void {
  for (const key of TEXTS) process[key] = saved.text(key);
  for (const key of TEXTS_IF_ANY) process[key] = saved.textIfAny(key);
  for (const key of LISTS) process[key] = saved.texts(key);
  for (const key of FLAGS) process[key] = saved.flag(key);
  for (const key of WORDS) process[key] = saved.word(key);
  for (const key of AMOUNTS) process[key] = saved.number(key, 0, Number.MAX_SAFE_INTEGER);
  for (const key of AMOUNTS_IF_ANY) process[key] = saved.has(key) ? saved.int(key) : 0;
  process.posixSession = saved.object('posixSession', PosixSession);
  process.report = saved.numberIfAny('report');
  process.ration = saved.int('ration', -Number.MAX_SAFE_INTEGER, RATION);
  if (kernel.processes.get(process.pid) === process) adopt(process, saved.objectIfAny('parent', Process));
  if (!process.exited) reviveResources(process, saved);
}

function adopt(process: Process, parent: Process | undefined): void {
  for (let above = parent; above; above = above.parent) check(above !== process, 'a process descends from itself');
  process.parent = parent;
  parent?.children.add(process);
}

function reviveResources(process: Process, saved: Saved): void {
  const [notice, alarm] = ['pendingNotice', 'alarm'].map((key) => saved.recordIfAny(key));
  checkRoom(process.useMemory(saved.int('memoryBytes')));
  process.cwd = saved.object('cwd', Inode);
  process.descriptors.revive(saved.records('descriptors'));
  process.signals.revive(saved.record('signals'));
  process.childChanged.revive(saved, 'waiting');
  if (saved.has('semaphores')) process.semaphores = new Descriptors(() => {});
  process.semaphores?.revive(saved.records('semaphores'));
  if (saved.has('mappings')) reviveMappings(process, saved.records('mappings'));
  if (saved.has('selection')) process.selection = saved.texts('selection');
  if (saved.has('limits')) process.limits = limitsIn(saved.records('limits'), process.limits);
  if (notice) process.pendingNotice = { file: notice.object('file', OpenFile).retain(), line: notice.text('line') };
  if (alarm) process.setAlarm(alarm.number('deadline'), alarm.number('interval'), alarm.int('order'));
  reviveThreads(process, saved);
}

function reviveMappings(process: Process, mappings: readonly Saved[]): void {
  check(mappings.length <= MAX_DESCRIPTORS, 'a process has too many mappings');
  process.kernel.mappings ??= new Mappings(process.kernel);
  for (const saved of mappings) {
    const [address, size] = ['address', 'size'].map((key) => saved.int(key, 0, 2 ** 32));
    const staleTo = saved.int('staleTo', 0, size);
    process.kernel.mappings.add(process, {
      file: saved.object('file', OpenFile),
      address,
      size,
      offset: saved.int('offset', 0, MAX_FILE_BYTES),
      staleFrom: saved.int('staleFrom', 0, staleTo),
      staleTo,
    });
  }
}

function reviveThreads(process: Process, saved: Saved): void {
  const { kernel, threads, pid } = process;
  threads.length = 0;
  for (const thread of saved.objects('threads', Thread)) {
    const { tid } = thread;
    const isNew = tid === pid ? threads.every((other) => other.tid !== pid) : !kernel.laterThreads.has(tid);
    check(thread.process === process && isNew, 'a thread is not valid');
    threads.push(thread);
    if (tid !== pid) kernel.laterThreads.add(tid);
    checkCount(kernel);
  }
  process.thread = threads[saved.int('running', 0, threads.length - 1)];
  process.signals.masks = process.thread.masks;
}

function checkCount({ threadCount, limits }: Kernel): void {
  if (threadCount > limits.processes) throw new Unsound('it has too many processes', 'processes');
}

/** A process's task is an object of its own, which gives itself to the process. */
export const processKind = kind<Process, never>({ type: Process, save, make, revive });
