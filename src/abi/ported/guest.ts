import { NO_BYTES } from '../../base/bytes.ts';
import { SIGKILL } from '../../base/constants.ts';
import { BLOCKED, ENOMEM, EPERM, type Errno } from '../../base/errno.ts';
import type { Steps } from '../../base/slices.ts';
import type { Layout } from '../../instrument/contract.ts';
import type { Calls } from '../../kernel/calls/index.ts';
import { TRANSFER_STEP } from '../../kernel/limits.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Launch } from '../../kernel/process/task.ts';
import { check, checkRoom, type Fields, type Saved } from '../../kernel/state/saved.ts';
import { Guest, type Import, type Place, placeIn, savePlace } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';
import { type Borrower, type InstancePool, LARGE_HEAP_BYTES } from '../instance-pool.ts';
import { HeapCopy } from './heap-copy.ts';
import { portedImport } from './imports.ts';
import { detachImage, imageIn, type PortedInstance, type PortedModule, type ProcessImage } from './instance.ts';
import { compiledSides, costOf, link, type SideModule, type SideModules, sideModulesIn } from './side-modules.ts';
import { copyThreads, type GuestThreads, runAs, runningThread, saveThreads, threadsIn } from './threads.ts';

/** What a process is taken to hold before its heap: its data, some stack, and the kernel's records. */
export const PROCESS_BASE_BYTES = 256 * 1024;
const NO_SIDE_MODULES: SideModules = [];
const BASE_STACK_BYTES = 64 * 1024;
/** A wasm memory cannot shrink. A process that has freed this much moves to another, if it is quick to copy. */
const SLACK_WORTH_A_MOVE = 2 * 1024 * 1024;

/** Where one sandbox's ported programs run. */
export interface PortedContext {
  readonly pool: InstancePool;
  readonly tenant: object;
  readonly calls: Calls;
  /** Programs read memory that they never wrote, as `shuf` does. So that must not depend on which instance they get. */
  readonly repeatable?: boolean;
  /** Not so in the shell worker, whose children run in a slot. */
  readonly sharesPoolWithChildren?: boolean;
  /** Given only where a program is run in order to be copied. */
  takeImage?(image: ProcessImage): void;
  /** Waits until `compiledSides` has these bytes. */
  compileSide?(process: Process, bytes: Uint8Array): Errno;
}

/** All of a ported program's task, as plain data. One that has not started has no image. */
export interface PortedState {
  readonly place: Place;
  readonly image: ProcessImage | undefined;
  readonly highestHeapEnd: number;
  readonly countedStack: number;
  readonly threads?: GuestThreads;
  readonly sideModules?: SideModules;
}

export const savePorted = (state: PortedState): Fields => ({
  ...state,
  place: savePlace(state.place),
  threads: state.threads && saveThreads(state.threads),
});

/** A copy of a suspended process, which a fork gives to the kernel. */
export class ForkLaunch implements Launch {
  constructor(
    readonly context: PortedContext,
    readonly program: PortedModule,
    readonly image: ProcessImage,
    readonly bytes: number,
    readonly heapCopy?: HeapCopy,
    /** Those of the thread that forked, in a process that has made threads. */
    readonly registers?: Pointer,
    readonly sideModules = NO_SIDE_MODULES,
  ) {}

  createTask(process: Process): PortedGuest {
    const guest = new PortedGuest(process, this.context, this.program);
    guest.sideModules = this.sideModules;
    if (this.registers !== undefined) guest.beginThreads(this.registers);
    return guest.continueFrom(this.image, this.heapCopy);
  }
}

/** A program that was linked against our libc. Its instance is borrowed from a pool, and can be taken away. */
export class PortedGuest extends Guest implements Borrower {
  #instance: PortedInstance | undefined;
  #parked: ProcessImage | undefined;
  /** From `copyAhead`, while the process stands still. */
  #copy: ProcessImage | undefined;
  #heapCopy: HeapCopy | undefined;
  threads: GuestThreads | undefined;
  sideModules = NO_SIDE_MODULES;
  /** How far its heap has reached in its instance. */
  #highestHeapEnd = 0;
  #countedStack = BASE_STACK_BYTES;

  constructor(
    process: Process,
    readonly context: PortedContext,
    readonly program: PortedModule,
  ) {
    super(process, context.calls);
  }

  /** Takes on a suspended process's state. `image` need last only for this call. */
  continueFrom(image: ProcessImage, heapCopy?: HeapCopy): this {
    this.place.started = true;
    this.#highestHeapEnd = image.heapEnd;
    if (!this.#takeOver(heapCopy, image) && !this.#occupy(image, false)) this.#parked = detachImage(image);
    return this;
  }

  park(): void {
    this.#parked = detachImage(this.instance.image(this.context.repeatable));
    this.#instance = undefined;
    // Browsers count a memory for as long as anything refers to it.
    this.memory = this.exports = undefined as never;
  }

  /** It leaves its instance, so that copies can share its image for as long as it sleeps. */
  get state(): PortedState {
    this.#heapCopy?.cancel();
    if (this.#instance && !this.#copy) this.#leave(this.#instance);
    const counted = { highestHeapEnd: this.#highestHeapEnd, countedStack: this.#countedStack };
    return {
      place: { ...this.place },
      image: this.#parked ?? this.#copy,
      ...counted,
      threads: this.threads && copyThreads(this.threads),
      sideModules: this.sideModules,
    };
  }

  set state({ place, image, highestHeapEnd, countedStack, threads, sideModules = NO_SIDE_MODULES }: PortedState) {
    this.threads = threads && copyThreads(threads);
    this.sideModules = sideModules;
    this.place = { ...place };
    this.#parked = image;
    this.#highestHeapEnd = highestHeapEnd;
    this.#countedStack = countedStack;
  }

  get isLarge(): boolean {
    return this.#instance !== undefined && this.#instance.heapBytes > LARGE_HEAP_BYTES;
  }

  /** Copies a large process in steps, so that `state` will be quick and need not take it out of its instance. */
  *copyAhead(): Steps<void> {
    const instance = this.#instance;
    if (!instance) return;
    const image = instance.image(this.context.repeatable);
    const parts = image.parts.map(({ length }) => new Uint8Array(length));
    for (const [index, part] of image.parts.entries())
      for (let at = 0; at < part.length; at += TRANSFER_STEP) {
        parts[index].set(part.subarray(at, at + TRANSFER_STEP), at);
        yield;
        // The pool has parked it meanwhile.
        if (this.#instance !== instance) return;
      }
    this.#copy = { ...image, parts };
  }

  dropCopy(): void {
    this.#copy = undefined;
  }

  revive(saved: Saved): this {
    const place = placeIn(saved.record('place'));
    const image = saved.has('image') || place.started ? imageIn(saved.record('image'), this.#layout) : undefined;
    const countedStack = saved.int('countedStack', BASE_STACK_BYTES);
    this.state = {
      place,
      image,
      highestHeapEnd: saved.int('highestHeapEnd'),
      countedStack,
      threads: threadsIn(saved, 'threads', this.process),
      sideModules: sideModulesIn(saved, 'sideModules'),
    };
    const least = PROCESS_BASE_BYTES + costOf(this.sideModules) + (image ? image.heapEnd - this.#layout.heapStart : 0);
    saved.later('linked', () => check(this.process.memoryBytes >= least, 'a process has more memory than it says'));
    return this;
  }

  /** Only a suspended process can be copied. */
  fork(): number | Errno {
    const { instance, context, program } = this;
    if (context.sharesPoolWithChildren && instance.heapBytes > LARGE_HEAP_BYTES) {
      this.#heapCopy ??= new HeapCopy(context);
      this.process.continuedCall().exclusive = true;
      if (this.#heapCopy.step(program, instance.image())) return BLOCKED;
    }
    const bytes = this.#bytesUpTo(instance.heapEnd);
    const result = this.calls.fork(
      this.process,
      new ForkLaunch(
        context,
        program,
        instance.image(),
        bytes,
        this.#heapCopy,
        this.threads && runningThread(this.threads, this.process).registers,
        this.sideModules,
      ),
    );
    this.#heapCopy?.cancel();
    return result;
  }

  /** Makes the thread that runs the first of its threads. */
  beginThreads(registers: Pointer): GuestThreads {
    this.threads = new Map([[this.process.thread.tid, { registers, place: this.place }]]);
    return this.threads;
  }

  /** Called inside an import, for a thread that has ended. */
  abandon(): void {
    this.exports.hermitsh_abandon();
  }

  get hasInstance(): boolean {
    return this.#instance !== undefined;
  }

  /** Only while it runs. */
  get instance(): PortedInstance {
    return this.#instance as PortedInstance;
  }

  /** Puts a module, or none, at a place in the list, unless there is no memory for it. */
  setSideModule(at: number, module: SideModule | undefined): Errno | 0 {
    const before = this.sideModules;
    this.sideModules = Object.assign([...before], { [at]: module });
    const refusal = this.calls.useMemory(this.process, this.#bytesWith(this.instance.heapEnd));
    if (refusal) this.sideModules = before;
    return refusal;
  }

  /** A process that has been resumed must first have its side modules compiled again. */
  override run(fuel: number): number {
    if (this.#instance) return super.run(fuel);
    const lacking = this.sideModules.find((one) => one && !compiledSides.has(one.bytes));
    if (!lacking) return this.#loadInSteps() ? fuel : super.run(fuel);
    if (this.context.compileSide?.(this.process, lacking.bytes) !== BLOCKED)
      this.calls.crash(this.process, SIGKILL, 'one of its side modules could not be loaded again');
    return fuel;
  }

  /** Copies of the image go on as if this had returned zero. */
  offerImage(): Errno {
    this.context.takeImage?.(this.instance.image());
    return EPERM;
  }

  setHeapEnd(heapEnd: number): Errno | 0 {
    const { instance } = this;
    if (heapEnd < instance.layout.heapStart) return ENOMEM;
    if (this.context.repeatable) this.memory.bytes.fill(0, heapEnd, instance.heapEnd);
    const refusal = this.calls.useMemory(this.process, this.#bytesWith(heapEnd));
    if (refusal) return refusal;
    if (!instance.setHeapEnd(heapEnd)) {
      this.calls.useMemory(this.process, this.#bytesWith(instance.heapEnd));
      return ENOMEM;
    }
    this.#highestHeapEnd = Math.max(this.#highestHeapEnd, heapEnd);
    return 0;
  }

  protected importNamed(name: string): Import<PortedGuest> {
    return portedImport(name);
  }

  protected override proceed(fuel: number): number {
    const { instance, sideModules } = this;
    if (sideModules.length > 0 && !instance.isSpoilt)
      for (const [number, module] of sideModules.entries()) link(instance, module, number);
    if (!this.threads) return super.proceed(fuel);
    return runAs(instance, this.threads, this.process.thread.tid, () => super.proceed(fuel));
  }

  protected attach(): boolean {
    if (this.threads) this.place = runningThread(this.threads, this.process).place;
    if (this.#instance) return true;
    if (!this.#occupy(this.#parked, true)) return false;
    this.#parked = undefined;
    return true;
  }

  protected detach(trapped: boolean): void {
    this.#heapCopy?.cancel();
    if (this.#instance) this.context.pool.release(this.#instance, !trapped && !this.#instance.overflowedStack);
    this.#instance = this.#parked = undefined;
  }

  protected announceSignal(): void {
    this.memory.set32(this.program.layout.signalFlag, 1);
  }

  protected override afterSuspending(): void {
    const { instance } = this;
    if (instance.overflowedStack) throw new RangeError('its stack overflowed');
    if (instance.stackBytes > this.#countedStack) this.#countStack(instance);
    // Whether it had to wait for a load must not show in its memory.
    if (this.disposed || !this.#shouldMove(instance.heapEnd) || (this.context.repeatable && this.process.kernel.paused))
      return;
    this.#leave(instance);
    this.#highestHeapEnd = instance.heapEnd;
  }

  #leave(instance: PortedInstance): void {
    this.park();
    this.context.pool.release(instance, true);
  }

  /** The first instance of a program shows it. */
  get #layout(): Layout {
    const { program, context } = this;
    const instance = program.initialData ? undefined : context.pool.acquire(program, context.tenant, this, true);
    if (instance) context.pool.release(instance, true);
    checkRoom(program.initialData);
    return program.layout;
  }

  #countStack(instance: PortedInstance): void {
    this.#countedStack = Math.min(2 * instance.stackBytes, instance.layout.stackEnd);
    if (this.calls.useMemory(this.process, this.#bytesWith(instance.heapEnd))) {
      this.calls.crash(this.process, SIGKILL, 'its stack would exceed the limit memoryBytes');
    }
  }

  #shouldMove(heapEnd: number): boolean {
    return (
      this.#highestHeapEnd - heapEnd > SLACK_WORTH_A_MOVE &&
      heapEnd - this.program.layout.heapStart <= 2 * LARGE_HEAP_BYTES
    );
  }

  /** What it has freed still counts, unless it is about to leave that behind. */
  #bytesWith(heapEnd: number): number {
    return this.#bytesUpTo(this.#shouldMove(heapEnd) ? heapEnd : Math.max(heapEnd, this.#highestHeapEnd));
  }

  #bytesUpTo(heapEnd: number): number {
    return (
      PROCESS_BASE_BYTES +
      costOf(this.sideModules) +
      this.#countedStack -
      BASE_STACK_BYTES +
      heapEnd -
      this.program.layout.heapStart
    );
  }

  /** Returns whether a large process needs more steps to get into an instance. */
  #loadInSteps(): boolean {
    const image = this.#parked;
    if (!image || image.parts[2].length <= LARGE_HEAP_BYTES) return false;
    this.#heapCopy ??= new HeapCopy(this.context);
    if (this.#heapCopy.step(this.program, image)) return true;
    if (this.#takeOver(this.#heapCopy, image)) this.#parked = undefined;
    return false;
  }

  /** Takes the instance into which the heap of `image` has been copied, if there is one. */
  #takeOver(heapCopy: HeapCopy | undefined, image: ProcessImage): boolean {
    const filled = heapCopy?.instance;
    if (!filled) return false;
    heapCopy.instance = undefined;
    this.context.pool.handOver(filled, this);
    filled.load({ ...image, parts: image.parts.with(2, NO_BYTES) });
    this.#use(filled);
    return true;
  }

  #occupy(image: ProcessImage | undefined, mayPark: boolean): boolean {
    const { pool, tenant } = this.context;
    const instance = pool.acquire(this.program, tenant, this, mayPark);
    if (!instance) return false;
    if (this.context.repeatable) instance.wipe();
    if (!image) instance.reset();
    else if (!instance.load(image)) {
      pool.release(instance, true);
      return false;
    }
    this.#use(instance);
    return true;
  }

  #use(instance: PortedInstance): void {
    this.#instance = instance;
    this.memory = instance.memory;
    this.exports = instance.exports;
  }
}
