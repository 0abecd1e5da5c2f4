import {
  RLIMIT_CORE,
  RLIMIT_MEMLOCK,
  RLIMIT_MSGQUEUE,
  RLIMIT_NICE,
  RLIMIT_NOFILE,
  RLIMIT_NPROC,
  RLIMIT_RTPRIO,
  RLIMIT_STACK,
} from '../base/constants.ts';
import type { Share } from './allowance.ts';

export interface KernelLimits {
  readonly memoryBytes: number;
  readonly fsBytes: number;
  readonly files: number;
  readonly processes: number;
}

export interface ResourceLimit {
  readonly soft: number;
  readonly hard: number;
}

export const MAX_DESCRIPTORS = 4096;
/** Linux's, with an 8 MiB stack: for all arguments and variables together, and for each. */
export const MAX_ARGUMENT_BYTES = 2 * 1024 * 1024;
export const MAX_ARGUMENT_LENGTH = 128 * 1024;
/** A longer transfer answers BLOCKED after this much, without sleeping, so that it cannot hold the slot. */
export const TRANSFER_STEP = 1024 * 1024;
const RESOURCE_COUNT = 16;

export function initialResourceLimits({ processes }: KernelLimits): ResourceLimit[] {
  const limits = new Array<ResourceLimit>(RESOURCE_COUNT).fill({ soft: Infinity, hard: Infinity });
  limits[RLIMIT_STACK] = { soft: 8 * 1024 * 1024, hard: Infinity };
  limits[RLIMIT_CORE] = { soft: 0, hard: Infinity };
  limits[RLIMIT_NPROC] = { soft: processes, hard: processes };
  limits[RLIMIT_NOFILE] = { soft: 1024, hard: MAX_DESCRIPTORS };
  limits[RLIMIT_MEMLOCK] = { soft: 8 * 1024 * 1024, hard: 8 * 1024 * 1024 };
  limits[RLIMIT_MSGQUEUE] = { soft: 819_200, hard: 819_200 };
  limits[RLIMIT_NICE] = limits[RLIMIT_RTPRIO] = { soft: 0, hard: 0 };
  return limits;
}

/** A sandbox's memory outside its files. */
export class MemoryAccount {
  used = 0;
  /** Set where the Runtime limits the sum of its sandboxes. */
  share: Share | undefined;

  constructor(readonly limit: number) {}

  get free(): number {
    return this.share ? Math.min(this.limit - this.used, this.share.free) : this.limit - this.used;
  }

  hasRoomFor(bytes: number): boolean {
    return bytes <= 0 || bytes <= this.free;
  }

  get sharedIsTighter(): boolean {
    return this.share !== undefined && this.share.free < this.limit - this.used;
  }

  /** A negative amount always succeeds. */
  reserve(bytes: number): boolean {
    if (!this.hasRoomFor(bytes)) return false;
    this.add(bytes);
    return true;
  }

  /** For what cannot be refused. */
  add(bytes: number): void {
    this.used += bytes;
    this.share?.update();
  }

  release(bytes: number): void {
    this.add(-bytes);
  }
}
