import type { ByteString } from '../../base/bytes.ts';
import { SIGALRM } from '../../base/constants.ts';
import { BLOCKED, EINTR, type Errno } from '../../base/errno.ts';
import type { Credentials } from '../../fs/credentials.ts';
import { type Inode, type Timestamp, timestampAt } from '../../fs/inode.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Mappings } from '../files/mappings.ts';
import type { Caller, OpenFile } from '../files/open-file.ts';
import type { Kernel } from '../kernel.ts';
import type { ResourceLimit } from '../limits.ts';
import type { Mounts } from '../mounts/mounts.ts';
import type { PendingNotice } from '../notices.ts';
import { PosixSession } from '../terminal/terminal.ts';
import type { Timer } from '../timers.ts';
import { WaitQueue } from '../wait-queue.ts';
import { Descriptors } from './descriptors.ts';
import type { Job } from './job.ts';
import { sendSignal } from './signal-delivery.ts';
import { type SignalInfo, SignalState } from './signal-state.ts';
import type { Executable, Task } from './task.ts';
import { Thread, type ThreadCallState } from './thread.ts';

/** A process runs this much fuel at a time. It takes some tens of microseconds. */
export const RATION = 10_000;
const SI_KERNEL = 0x80;
/** A shorter interval would leave the sandbox no time between alarms. */
const MIN_ALARM_INTERVAL_MS = 0.1;

const isAwake = (thread: Thread): boolean => !thread.sleeping;

export class Process implements Caller {
  credentials: Credentials;
  readonly volume: Volume;
  readonly descriptors = new Descriptors((file) => {
    this.kernel.locks.descriptorClosed(this, file);
    if (file.isOnLastReference) this.kernel.watches?.closing(file);
  });
  /** The files of its named semaphores, by handle. */
  semaphores: Descriptors | undefined = undefined;
  /** The oldest first. */
  readonly threads: Thread[];
  /** The one that runs, or ran last. Every system call is made by this one. */
  thread: Thread;
  readonly signals: SignalState;
  startedAt: number;
  task: Task | undefined;
  /** What the task runs. */
  executable: Executable | undefined = undefined;
  /** The name of the file that it last executed, as /proc shows it. */
  name: ByteString = '';
  executablePath: ByteString = '';
  argv: readonly ByteString[] = [];
  /** Arguments before those, which only the program sees: they pick a command that was run by another name. */
  selection: readonly ByteString[] | undefined = undefined;
  env: readonly ByteString[] = [];
  hasExecuted = false;
  umask = 0o022;
  nice = 0;
  limits: readonly ResourceLimit[];
  #cwd: Inode;

  /** Absent where the parent is init, which stands for the host. */
  parent: Process | undefined;
  readonly children = new Set<Process>();
  readonly childChanged = new WaitQueue();
  pgid: number;
  posixSession: PosixSession;
  /** The wait status that its parent has not collected yet. */
  report: number | undefined;
  /** Why the runtime ended it, if it did. */
  fault: string | undefined;
  lastNotice: ByteString | undefined;
  pendingNotice: PendingNotice | undefined;

  exited = false;
  stopped = false;
  queued = false;
  /** Tells the task to look at the process again after the current call: it may have to end, stop or run a handler. */
  attention = false;
  ration = RATION;
  /** Fuel that the kernel has spent for it. */
  debt = 0;
  /** The debt when its last call ended. A call that has to wait for a load is charged only once. */
  debtBeforeCall = 0;
  alarm: { readonly timer: Timer; readonly interval: number } | undefined;

  memoryBytes = 0;
  /** The most that it has held, and that any child has which it waited for. */
  peakBytes = 0;
  childrenPeakBytes = 0;
  cpuMs = 0;
  childrenCpuMs = 0;

  constructor(
    readonly kernel: Kernel,
    readonly pid: number,
    readonly job: Job | undefined,
  ) {
    this.thread = new Thread(this, pid);
    this.threads = [this.thread];
    this.signals = new SignalState(this.thread.masks);
    this.volume = kernel.volume;
    this.credentials = kernel.credentials;
    this.limits = kernel.resourceLimits;
    this.startedAt = kernel.lastSeenTime;
    this.pgid = pid;
    this.posixSession = new PosixSession(pid);
    this.#cwd = this.volume.root;
  }

  get cwd(): Inode {
    this.#cwd = this.volume.current(this.#cwd);
    return this.#cwd;
  }

  set cwd(directory: Inode) {
    this.volume.hold(directory);
    this.volume.release(this.#cwd);
    this.#cwd = directory;
    this.kernel.watches?.sweep();
  }

  get mounts(): Mounts | undefined {
    return this.kernel.mounts;
  }

  get mappings(): Mappings | undefined {
    return this.kernel.mappings;
  }

  /** A call of `sandbox.fs` has no job. */
  get author(): object {
    return this.job ?? this;
  }

  get mustGiveWay(): boolean {
    return this.debt >= RATION;
  }

  get sleeping(): boolean {
    return this.thread.sleeping;
  }

  get call(): ThreadCallState | undefined {
    return this.thread.call;
  }

  get runnable(): boolean {
    return !this.stopped && !this.exited && (!this.thread.sleeping || this.threads.some(isAwake));
  }

  /** As `ps` shows it. */
  get isRunning(): boolean {
    return this.runnable || (!this.stopped && this.task?.computesElsewhere === true);
  }

  get handlerDue(): boolean {
    return this.signals.next('handle') !== undefined;
  }

  now(): Timestamp {
    return timestampAt(this.kernel.clock.realtime());
  }

  load(inode: Inode): Errno {
    return this.kernel.sources.load(this, inode);
  }

  needs(key: string, start: (finish: (failure: Errno | 0) => void) => void): Errno {
    return this.kernel.sources.await(this, key, start);
  }

  receive(info: SignalInfo): void {
    sendSignal(this, info);
  }

  signal(signal: number, sender?: Process): void {
    this.receive({
      signal,
      code: sender ? 0 : SI_KERNEL,
      senderPid: sender?.pid ?? 0,
      senderUid: sender?.credentials.user.real ?? 0,
      status: 0,
    });
  }

  /** A signal from itself, which only one of its threads may take. */
  signalThread(signal: number, tid = this.thread.tid, code = 0): void {
    sendSignal(this, { signal, code, senderPid: this.pid, senderUid: this.credentials.user.real, status: 0, tid });
  }

  switchTo(thread: Thread): void {
    this.thread = thread;
    this.signals.masks = thread.masks;
    this.attention = true;
  }

  /** A call that waits keeps its file, though another thread may close the descriptor and use its number again. */
  fileOf(fd: number): OpenFile | undefined {
    return this.call?.opening ?? this.descriptors.get(fd);
  }

  charge(fuel: number): void {
    this.debt += fuel;
    if (this.debt >= RATION) this.attention = true;
  }

  /** Changes how much memory it holds, unless the sandbox has no more. */
  useMemory(bytes: number): boolean {
    if ((this.exited && bytes > 0) || !this.kernel.memory.reserve(bytes - this.memoryBytes)) return false;
    this.memoryBytes = bytes;
    if (bytes > this.peakBytes) this.peakBytes = bytes;
    return true;
  }

  continuedCall(): ThreadCallState {
    this.thread.call ??= { progress: 0, deadline: undefined, opening: undefined };
    return this.thread.call;
  }

  /** Whoever makes a call says this once it has answered anything but BLOCKED. */
  endCall(): void {
    const rank = this.thread.call?.holdRank;
    if (rank !== undefined) this.kernel.runQueue.holdBack(this, rank);
    this.debtBeforeCall = this.debt;
    this.thread.endCall();
  }

  /** When a timeout that began with the first try of this call ends. A negative one never does. */
  deadlineAfter(milliseconds: number): number {
    const call = this.continuedCall();
    call.deadline ??= milliseconds >= 0 ? this.kernel.clock.monotonic() + milliseconds : Infinity;
    return call.deadline;
  }

  /** The one way in which calls wait: sleeps until `queue` is woken, the deadline passes or a handler is due. */
  block(queue?: WaitQueue, deadline = Infinity): Errno {
    if (this.handlerDue) return EINTR;
    this.thread.sleep(queue, deadline);
    return BLOCKED;
  }

  /** Waits without giving way to handlers. Call it again to wait on several queues. */
  sleep(queue?: WaitQueue): Errno {
    this.thread.sleep(queue);
    return BLOCKED;
  }

  wake(): void {
    for (const thread of this.threads) thread.wake();
  }

  schedule(): void {
    if (this.runnable) this.kernel.runQueue.add(this);
  }

  /** Ends every thread but the one that runs, which takes the process's id. */
  endOtherThreads(): void {
    const { thread, threads } = this;
    if (threads.length === 1 && thread.tid === this.pid) return;
    for (const other of threads.splice(0, threads.length, thread)) {
      if (other === thread) continue;
      this.signals.forgetThread(other.tid);
      other.end();
    }
    this.kernel.laterThreads.delete(thread.tid);
    this.signals.renumberThread(this.pid);
  }

  /** Without a deadline, it has no alarm. `order` is that of a timer that was saved. */
  setAlarm(deadline: number | undefined, interval: number, order?: number): void {
    const { timers, clock } = this.kernel;
    const ring = (): void => {
      this.setAlarm(interval ? clock.monotonic() + Math.max(interval, MIN_ALARM_INTERVAL_MS) : undefined, interval);
      this.signal(SIGALRM);
    };
    timers.cancel(this.alarm?.timer);
    this.alarm = deadline === undefined ? undefined : { timer: timers.add(deadline, ring, order), interval };
  }

  /** Lets go of all but its entry in the process table. */
  releaseResources(): void {
    this.exited = this.attention = true;
    this.endOtherThreads();
    this.wake();
    this.endCall();
    this.kernel.timers.cancel(this.alarm?.timer);
    this.kernel.locks.ownerEnded(this);
    this.descriptors.closeAll();
    this.semaphores?.closeAll();
    this.mappings?.removeAll(this);
    this.cwd = this.volume.root;
    this.task?.dispose();
    this.task = this.executable = undefined;
    this.argv = this.env = [];
    this.useMemory(0);
  }
}
