import {
  LAYOUT_FIELDS,
  type Layout,
  type ProgramExports,
  RED_ZONE,
  Register,
  SCRATCH_START,
} from '../../instrument/contract.ts';
import { check, type Saved } from '../../kernel/state/saved.ts';
import { GuestMemory, PAGE_BYTES } from '../guest-memory.ts';
import { type Inflate, packedDataOf } from './packed-data.ts';

/** Addresses stay positive as signed numbers. */
const MAX_HEAP_END = 2 ** 31 - PAGE_BYTES;
const MIN_GROWTH_BYTES = 512 * 1024;

/** A compiled program that was linked against our libc. */
export class PortedModule {
  /** Both are read from the first instance. */
  layout!: Layout;
  initialData: Uint8Array | undefined;
  /** The engine leaves the data out of a new instance. */
  isPacked = false;

  constructor(
    readonly name: string,
    readonly module: WebAssembly.Module,
    readonly inflate?: Inflate,
  ) {}
}

/** All that a suspended process is. Plain data. */
export interface ProcessImage {
  readonly framePointer: number;
  readonly stackPointer: number;
  readonly jumpSerial: number;
  readonly heapEnd: number;
  /** The frames, the stack, and the data with the heap. */
  readonly parts: readonly Uint8Array[];
}

/** A wasm instance, which holds one process after another. */
export class PortedInstance {
  readonly exports: ProgramExports;
  readonly memory: GuestMemory;
  readonly layout: Layout;
  /** The sandbox whose data it may hold. */
  tenant: object | undefined;
  /** Side modules have run in it. They may write where `wipe` does not look, so it holds no other process. */
  isSpoilt = false;
  heapEnd: number;
  #highestHeapEnd: number;

  constructor(
    readonly program: PortedModule,
    imports: WebAssembly.Imports,
  ) {
    const { exports } = new WebAssembly.Instance(program.module, imports);
    this.exports = exports as Record<string, unknown> & ProgramExports;
    this.memory = new GuestMemory(this.exports.memory);
    if (!program.initialData) {
      program.layout = Object.fromEntries(
        LAYOUT_FIELDS.map((name) => [name, (exports[name] as WebAssembly.Global).value]),
      ) as Layout;
      const { stackEnd, dataEnd } = program.layout;
      const unpacked = packedDataOf(program.module, program.inflate);
      if (unpacked) this.memory.bytes.set(unpacked, dataEnd - unpacked.length);
      program.isPacked = unpacked !== undefined;
      program.initialData = this.memory.bytes.slice(stackEnd, dataEnd);
    } else if (program.isPacked) this.memory.bytes.set(program.initialData, program.layout.stackEnd);
    this.layout = program.layout;
    this.heapEnd = this.#highestHeapEnd = this.layout.heapStart;
    this.#resetMarks();
  }

  /** How far it has grown, which it cannot undo. */
  get grownBytes(): number {
    return this.memory.size - this.layout.heapStart;
  }

  get heapBytes(): number {
    return this.heapEnd - this.layout.heapStart;
  }

  get stackBytes(): number {
    const { memory, layout } = this;
    return layout.stackEnd - memory.i32(Register.stackPointer) + layout.framesEnd - memory.i32(Register.framePointer);
  }

  get overflowedStack(): boolean {
    return this.memory.i32(Register.lowestStack) < this.layout.framesEnd + RED_ZONE;
  }

  /** Sets it up to run its program from the beginning. */
  reset(): void {
    const { stackEnd, framesEnd, dataStart, dataEnd, heapStart } = this.layout;
    const { bytes } = this.memory;
    bytes.set((this.program.initialData as Uint8Array).subarray(dataStart - stackEnd), dataStart);
    bytes.fill(0, dataEnd, heapStart);
    this.#setRegisters(framesEnd, stackEnd, 0);
    this.heapEnd = heapStart;
  }

  setHeapEnd(heapEnd: number): boolean {
    if (heapEnd < this.layout.heapStart || heapEnd > MAX_HEAP_END) return false;
    const missing = heapEnd - this.memory.size;
    // Growing is slow and untouched pages cost nothing, so take more than is needed.
    const step = Math.max(missing, MIN_GROWTH_BYTES, this.grownBytes >> 2);
    if (missing > 0 && !this.memory.grow(Math.ceil(step / PAGE_BYTES))) return false;
    this.heapEnd = heapEnd;
    this.#highestHeapEnd = Math.max(this.#highestHeapEnd, heapEnd);
    return true;
  }

  /** The suspended process, as views of this instance's memory. `withSpentStack` adds what returned calls left behind. */
  image(withSpentStack = false): ProcessImage {
    const { memory, layout, heapEnd } = this;
    const framePointer = clamp(memory.i32(Register.framePointer), SCRATCH_START, layout.framesEnd);
    const stackPointer = clamp(memory.i32(Register.stackPointer), layout.framesEnd, layout.stackEnd);
    const stackStart = withSpentStack
      ? clamp(memory.i32(Register.lowestStack), layout.framesEnd, stackPointer)
      : stackPointer;
    const parts = [
      memory.bytes.subarray(framePointer, layout.framesEnd),
      memory.bytes.subarray(stackStart, layout.stackEnd),
      memory.bytes.subarray(layout.dataStart, heapEnd),
    ];
    return { framePointer, stackPointer, jumpSerial: memory.i32(Register.jumpSerial), heapEnd, parts };
  }

  /** Returns false if the engine has no memory for it. */
  load({ framePointer, stackPointer, jumpSerial, heapEnd, parts }: ProcessImage): boolean {
    if (!this.setHeapEnd(heapEnd)) return false;
    const { memory } = this;
    const stackStart = this.layout.stackEnd - parts[1].length;
    memory.bytes.set(parts[0], framePointer);
    memory.bytes.set(parts[1], stackStart);
    memory.bytes.set(parts[2], this.layout.dataStart);
    this.#setRegisters(framePointer, stackPointer, jumpSerial);
    memory.set32(Register.lowestFrame, Math.min(framePointer, memory.i32(Register.lowestFrame)));
    memory.set32(Register.lowestStack, Math.min(stackStart, memory.i32(Register.lowestStack)));
    return true;
  }

  /** Erases all that its last tenant wrote, and restores the constants, which wasm cannot protect. */
  scrub(): void {
    this.wipe();
    this.memory.bytes.set(this.program.initialData as Uint8Array, this.layout.stackEnd);
    this.exports.hermitsh_scrub();
    this.tenant = undefined;
  }

  /** Zeroes the stacks and the heap, as far as they have been used. */
  wipe(): void {
    const { memory, layout } = this;
    const mark = (register: number, from: number, to: number): number => clamp(memory.i32(register), from, to);
    memory.bytes.fill(0, mark(Register.lowestFrame, SCRATCH_START, layout.framesEnd), layout.framesEnd);
    memory.bytes.fill(0, mark(Register.lowestStack, layout.framesEnd, layout.stackEnd) - RED_ZONE, layout.stackEnd);
    memory.bytes.fill(0, 0, mark(Register.highestScratch, SCRATCH_START, layout.framesEnd));
    memory.bytes.fill(0, layout.dataEnd, this.#highestHeapEnd);
    this.#highestHeapEnd = layout.heapStart;
    this.#resetMarks();
  }

  #resetMarks(): void {
    this.memory.set32(Register.lowestFrame, this.layout.framesEnd);
    this.memory.set32(Register.lowestStack, this.layout.stackEnd);
  }

  #setRegisters(framePointer: number, stackPointer: number, jumpSerial: number): void {
    this.memory.set32(Register.framePointer, framePointer);
    this.memory.set32(Register.stackPointer, stackPointer);
    this.memory.set32(Register.jumpSerial, jumpSerial);
  }
}

const clamp = (value: number, lowest: number, highest: number): number => Math.max(lowest, Math.min(value, highest));

/** An image that no longer refers to an instance's memory. */
export const detachImage = (image: ProcessImage): ProcessImage => ({
  ...image,
  parts: image.parts.map((part) => part.slice()),
});

/** What it holds is up to its program, but it must fit that program's memory. */
export function imageIn(saved: Saved, { framesEnd, stackEnd, dataStart, heapStart }: Layout): ProcessImage {
  const framePointer = saved.int('framePointer', SCRATCH_START, framesEnd);
  const stackPointer = saved.int('stackPointer', framesEnd, stackEnd);
  const heapEnd = saved.int('heapEnd', heapStart, MAX_HEAP_END);
  const parts = saved.list('parts', (items, at) => items.bytes(at));
  const [frames, stack, data] = parts.map(({ length }) => length);
  const fits = frames === framesEnd - framePointer && stack <= stackEnd - framesEnd && data === heapEnd - dataStart;
  check(fits, "a process's memory does not fit its program");
  return { framePointer, stackPointer, jumpSerial: saved.word('jumpSerial'), heapEnd, parts };
}
