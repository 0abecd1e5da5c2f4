import type { Usage } from '../fs/journal.ts';
import type { Volume } from '../fs/volume.ts';

const KIB = 1024;
/** About what a name and its inode take. */
const BYTES_PER_FILE = 512;
/** Files leave this much of the limit to processes, so that `rm` can still be run. */
const PROCESS_SHARE = 1 / 8;
const MAX_PROCESS_SHARE_BYTES = 16 * 1024 * 1024;

/** A Runtime's `memoryBytes`, as one of its slots is told of it. */
export interface AllowanceSpec {
  readonly key: number;
  readonly limit: number;
  /** What each slot uses, in KiB. They all see the same memory, and each writes only its own cell. */
  readonly cells: Int32Array;
  readonly cell: number;
}

/** One slot's part in a limit on the sum of many sandboxes. */
export class Allowance {
  sharers = 0;
  #used = 0;

  constructor(readonly spec: AllowanceSpec) {}

  get free(): number {
    const { limit, cells, cell } = this.spec;
    let free = limit - this.#used;
    for (let other = 0; other < cells.length; other++) if (other !== cell) free -= cells[other] * KIB;
    return free;
  }

  add(bytes: number): void {
    this.#used += bytes;
    this.spec.cells[this.spec.cell] = Math.min(Math.ceil(this.#used / KIB), 2 ** 31 - 1);
  }
}

interface Counted {
  readonly limits: { readonly fsBytes: number; readonly files: number };
  readonly memory: { readonly used: number };
  readonly volume: Volume;
}

/** Counts one sandbox's memory and files against an allowance. */
export class Share {
  counted = 0;

  constructor(
    readonly allowance: Allowance,
    readonly kernel: Counted,
  ) {
    allowance.sharers++;
    const { limits, volume } = kernel;
    const room = (): number => this.freeForFiles;
    volume.limits = {
      get bytes(): number {
        return Math.min(limits.fsBytes, volume.usage.bytes + room());
      },
      get files(): number {
        return Math.min(limits.files, volume.usage.files + Math.floor(room() / BYTES_PER_FILE));
      },
    } satisfies Usage;
    this.update();
  }

  get free(): number {
    this.update();
    return this.allowance.free;
  }

  get freeForFiles(): number {
    return this.free - Math.min(this.allowance.spec.limit * PROCESS_SHARE, MAX_PROCESS_SHARE_BYTES);
  }

  /** Lets other sandboxes see what this one uses now. */
  update(): void {
    const { memory, volume } = this.kernel;
    // Names of the system image that have been removed count below zero.
    const used = memory.used + volume.usage.bytes + Math.max(0, volume.usage.files) * BYTES_PER_FILE;
    this.allowance.add(used - this.counted);
    this.counted = used;
  }

  close(): void {
    this.allowance.add(-this.counted);
    this.allowance.sharers--;
  }
}
