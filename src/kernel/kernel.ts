import { FIRST_ANONYMOUS_INO, PID_MAX, SIGKILL } from '../base/constants.ts';
import { type Credentials, USERS, type User } from '../fs/credentials.ts';
import type { SystemImage } from '../fs/image/system-image.ts';
import { Inode, type Source, timestampAt } from '../fs/inode.ts';
import type { Volume } from '../fs/volume.ts';
import type { Clock } from './clock.ts';
import type { ScriptCounts } from './coverage.ts';
import type { Watches } from './events/watches.ts';
import type { CreateHash } from './files/digest.ts';
import type { Mappings } from './files/mappings.ts';
import type { KernelVirtual } from './files/open-file.ts';
import type { Pipe } from './files/pipe.ts';
import { initialResourceLimits, type KernelLimits, MemoryAccount, type ResourceLimit } from './limits.ts';
import { Locks } from './locks.ts';
import type { MountSpec } from './mounts/messages.ts';
import { Mounts } from './mounts/mounts.ts';
import type { FaultRule } from './process/faults.ts';
import type { Job } from './process/job.ts';
import { Process } from './process/process.ts';
import { RunQueue } from './process/run-queue.ts';
import type { Loader } from './process/task.ts';
import type { Random } from './random.ts';
import { Network, type NetworkHost } from './sockets/network.ts';
import { type Loaded, Sources } from './sources.ts';
import type { Terminal } from './terminal/terminal.ts';
import { Timers } from './timers.ts';
import { WaitQueue } from './wait-queue.ts';

export interface KernelHost {
  readonly sockets: NetworkHost;
  /** There may be something to run. Called often. */
  workArrived(): void;
  /** Must answer later, never at once. */
  load(source: Source, isDirectory: boolean, done: (loaded: Loaded) => void): void;
}

export interface KernelOptions {
  readonly host: KernelHost;
  /** `mountVirtualFolders` gives it /proc. */
  readonly image: SystemImage;
  readonly volume: Volume;
  readonly loader: Loader;
  readonly clock: Clock;
  readonly random: Random;
  readonly createHash?: CreateHash;
  readonly limits: KernelLimits;
  readonly deterministic: boolean;
  readonly mounts?: readonly MountSpec[];
  /** Chooses the order and length of turns. Zero gives equal turns, in order. */
  readonly scheduleSeed?: number;
  /** Whom the host acts as, unless it says otherwise. */
  readonly user?: User;
  readonly machine?: string;
  readonly processors?: number;
}

/** Pid 1 stands for the host. */
export const INIT_PID = 1;
const FIRST_PID = 100;

/** One sandbox's processes, open files, terminals and timers. */
export class Kernel {
  readonly host: KernelHost;
  readonly image: SystemImage;
  readonly volume: Volume;
  readonly loader: Loader;
  readonly clock: Clock;
  readonly random: Random;
  readonly createHash: CreateHash | undefined;
  readonly limits: KernelLimits;
  readonly resourceLimits: readonly ResourceLimit[];
  readonly deterministic: boolean;
  readonly memory: MemoryAccount;
  readonly credentials: Credentials;
  /** The hardware's name, as `uname` gives it. */
  readonly machine: string;
  /** How many of its processes can compute at once. */
  readonly processors: number;

  readonly processes = new Map<number, Process>();
  /** The ids of all threads but those that have their process's. */
  readonly laterThreads = new Set<number>();
  readonly fifos = new Map<number, Pipe>();
  readonly terminals = new Map<number, Terminal>();
  readonly runQueue: RunQueue;
  readonly mounts: Mounts | undefined;
  readonly sources = new Sources(this);
  readonly timers = new Timers();
  readonly locks = new Locks(this);
  readonly semaphorePosted = new WaitQueue();
  /** Absent until a program uses inotify. */
  watches: Watches | undefined;
  /** Absent until a program shares a mapping. */
  mappings: Mappings | undefined;
  faults: FaultRule[] = [];
  /** Absent unless the sandbox measures it. */
  coverage: ScriptCounts[] | undefined;
  readonly network = new Network(this);
  /** All that a kernel with no process needs to carry on elsewhere, besides its files, clock and random source. */
  counters = {
    nextPid: FIRST_PID,
    nextAnonymousIno: FIRST_ANONYMOUS_INO,
    nextEphemeralPort: 0,
    scheduleDraws: 0,
    authoritySeed: '',
  };
  /** The monotonic clock, as of the last step. */
  lastSeenTime = 0;

  constructor(options: KernelOptions) {
    this.host = options.host;
    this.image = options.image;
    this.volume = options.volume;
    this.loader = options.loader;
    this.clock = options.clock;
    this.random = options.random;
    this.createHash = options.createHash;
    this.limits = options.limits;
    this.deterministic = options.deterministic;
    this.credentials = USERS[options.user ?? 'user'];
    this.volume.ownerId = this.credentials.user.real;
    this.machine = options.machine ?? 'wasm32';
    this.processors = options.processors ?? 1;
    this.runQueue = new RunQueue(this, options.scheduleSeed ?? 0);
    this.resourceLimits = initialResourceLimits(this.limits);
    this.memory = new MemoryAccount(this.limits.memoryBytes);
    this.volume.limits = { bytes: this.limits.fsBytes, files: this.limits.files };
    this.mounts = options.mounts && new Mounts(this, options.mounts);
  }

  /** How long a load takes must not change the order of events in a deterministic sandbox, so everything waits. */
  get paused(): boolean {
    return this.deterministic && this.sources.pending;
  }

  readClock(): number {
    this.lastSeenTime = this.clock.monotonic();
    return this.lastSeenTime;
  }

  /** Does a little work. Returns false if there is none until a timer or the host makes some. */
  step(): boolean {
    const { timers, runQueue } = this;
    if (this.paused) return false;
    // Virtual time must not jump to a program's timeout while the host is busy with its request.
    if (this.deterministic && !runQueue.hasWork && this.host.sockets.owesBytes) return false;
    if (!runQueue.hasWork && timers.nextDeadline < Infinity && this.clock.skipTo(timers.nextDeadline)) this.readClock();
    timers.fireUpTo(this.lastSeenTime);
    if (!runQueue.hasWork) return this.deterministic && timers.nextDeadline < Infinity;
    runQueue.step();
    return true;
  }

  /** What the limit on processes counts. */
  get threadCount(): number {
    return this.processes.size + this.laterThreads.size;
  }

  /** Threads are numbered along with processes. */
  takePid(): number {
    const { counters } = this;
    let pid: number;
    do {
      pid = counters.nextPid;
      counters.nextPid = pid + 1 < PID_MAX ? pid + 1 : FIRST_PID;
    } while (this.processes.has(pid) || this.laterThreads.has(pid));
    return pid;
  }

  createProcess(job: Job | undefined): Process {
    const pid = this.takePid();
    const process = new Process(this, pid, job);
    this.processes.set(pid, process);
    job?.processes.add(process);
    return process;
  }

  group(pgid: number): Process[] {
    return [...this.processes.values()].filter((process) => process.pgid === pgid);
  }

  signalGroup(pgid: number, signal: number): void {
    for (const process of this.group(pgid)) process.signal(signal);
  }

  signalProcess(pid: number, signal: number): void {
    this.processes.get(pid)?.signal(signal);
  }

  /** An inode for something that has no name, such as a pipe. */
  anonymousInode(mode: number, virtual: KernelVirtual, { user, group }: Credentials = this.credentials): Inode {
    const inode = new Inode(this.counters.nextAnonymousIno++, mode, user.effective, timestampAt(this.clock.realtime()));
    inode.gid = group.effective;
    inode.virtual = virtual;
    return inode;
  }

  killEverything(): void {
    for (const process of [...this.processes.values()]) process.signal(SIGKILL);
  }
}
