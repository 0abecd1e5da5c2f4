import { RLIMIT_AS, RLIMIT_DATA } from '../../base/constants.ts';
import { EINVAL, ENOMEM, type Errno } from '../../base/errno.ts';
import { HOSTNAME } from '../../fs/image/system-image.ts';
import { noteFullHeap } from '../notices.ts';
import { type Process, RATION } from '../process/process.ts';

export const ClockId = { realtime: 0, monotonic: 1, process: 2, thread: 3 } as const;

/** Scripts test for Linux, whose behaviour this is. */
export const SYSTEM = { name: 'Linux', release: '6.1.0-hermitsh', version: '#1 hermitsh' } as const;

export interface SystemInfo {
  readonly uptimeMs: number;
  readonly totalMemory: number;
  readonly freeMemory: number;
  readonly processes: number;
}

/** By its own resource limits. */
export const allowedBytes = ({ limits }: Process): number => Math.min(limits[RLIMIT_DATA].soft, limits[RLIMIT_AS].soft);

/** The most that `useMemory` would grant now. */
export const mostMemoryFor = (process: Process): number =>
  Math.max(process.memoryBytes, Math.min(allowedBytes(process), process.memoryBytes + process.kernel.memory.free));

export const systemCalls = {
  /** In milliseconds. */
  clockTime(process: Process, clock: number): { readonly time: number } | Errno {
    const source = process.kernel.clock;
    if (clock < ClockId.realtime || clock > ClockId.thread) return EINVAL;
    if (clock === ClockId.realtime) return { time: source.realtime() };
    if (clock === ClockId.monotonic) return { time: source.monotonic() };
    return { time: clock === ClockId.thread ? process.thread.cpuMs : process.cpuMs };
  },

  cputime(process: Process): { readonly ownMs: number; readonly childrenMs: number } {
    return { ownMs: process.cpuMs, childrenMs: process.childrenCpuMs };
  },

  peakBytes: (process: Process, ofChildren: boolean): number =>
    ofChildren ? process.childrenPeakBytes : process.peakBytes,

  random(process: Process, count: number): Uint8Array {
    const bytes = new Uint8Array(count);
    process.kernel.random.fill(bytes);
    process.charge(count >>> 2);
    return bytes;
  },

  /** Gives up the rest of the caller's turn. */
  yield(process: Process): 0 {
    process.kernel.runQueue.endTurn();
    process.charge(RATION);
    return 0;
  },

  /** Says how much memory the caller now needs in all. */
  useMemory(process: Process, bytes: number): Errno | 0 {
    if (bytes > allowedBytes(process) && bytes > process.memoryBytes) return ENOMEM;
    if (process.useMemory(bytes)) return 0;
    noteFullHeap(process);
    return ENOMEM;
  },

  /** The fields of uname(2), in order. */
  uname({ kernel }: Process): readonly string[] {
    return [SYSTEM.name, HOSTNAME, SYSTEM.release, SYSTEM.version, kernel.machine, '(none)'];
  },

  processors: ({ kernel }: Process): number => kernel.processors,

  sysinfo({ kernel }: Process): SystemInfo {
    const totalMemory = Math.min(kernel.memory.limit, 2 ** 40);
    const freeMemory = totalMemory - kernel.memory.used;
    return { uptimeMs: kernel.clock.monotonic(), totalMemory, freeMemory, processes: kernel.processes.size };
  },
};
