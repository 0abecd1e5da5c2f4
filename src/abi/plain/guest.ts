import { SIGABRT, SIGKILL, SIGSEGV } from '../../base/constants.ts';
import { GLOBAL_PREFIX, type HostImports, type Prepared, type ProgramExports } from '../../instrument/contract.ts';
import { calls } from '../../kernel/calls/index.ts';
import type { Process } from '../../kernel/process/process.ts';
import { check, checkRoom, type Fields, type Saved } from '../../kernel/state/saved.ts';
import { Guest, type Import, placeIn, savePlace } from '../guest.ts';
import { GuestMemory, PAGE_BYTES } from '../guest-memory.ts';
import { Handles } from './handles.ts';
import { plainImport } from './imports.ts';
import { WorkingDirectory } from './working-directory.ts';

/** A WASI command from elsewhere, after our pass. */
export interface PlainProgram extends Prepared {
  readonly module: WebAssembly.Module;
}

const FIRST_FRAME_WORDS = 1024;
/** Eight times Linux's stack, since a saved frame can be larger than a native one. */
const MAX_FRAME_BYTES = 64 * 1024 * 1024;

export const startingBytes = ({ memoryPages }: PlainProgram): number =>
  memoryPages * PAGE_BYTES + 4 * FIRST_FRAME_WORDS;

/** A plain WASI program. Nothing is known of its memory, so it has an instance of its own for as long as it lives. */
export class PlainGuest extends Guest implements Pick<HostImports, 'push' | 'commit' | 'pop' | 'grow'> {
  handles!: Handles;
  readonly workingDirectory = new WorkingDirectory(this);
  #frames = new Int32Array(FIRST_FRAME_WORDS);
  #committed = 0;
  #top = 0;

  constructor(
    process: Process,
    readonly program: PlainProgram,
    readonly imports: WebAssembly.Imports,
  ) {
    super(process, calls);
  }

  push(word: number): void {
    if (this.#top === this.#frames.length) this.#growFrames();
    this.#frames[this.#top++] = word;
  }

  commit(): void {
    const frames = this.#frames;
    for (let low = this.#committed, high = this.#top - 1; low < high; low++, high--) {
      const word = frames[low];
      frames[low] = frames[high];
      frames[high] = word;
    }
    this.#committed = this.#top;
  }

  pop(): number {
    this.#committed = --this.#top;
    return this.#frames[this.#top];
  }

  grow(pages: number): number {
    const { process, memory } = this;
    const before = process.memoryBytes;
    const oldPages = memory.size / PAGE_BYTES;
    if (pages === 0) return oldPages;
    if (calls.useMemory(process, before + (pages >>> 0) * PAGE_BYTES)) return -1;
    if (memory.grow(pages >>> 0)) return oldPages;
    calls.useMemory(process, before);
    return -1;
  }

  /** Its memory is copied. One that has not started has nothing to save. */
  save(): Fields {
    if (!this.exports) return { place: savePlace(this.place) };
    return {
      place: savePlace(this.place),
      memory: this.memory.bytes.slice(),
      frames: new Uint8Array(this.#frames.slice(0, this.#top).buffer),
      globals: this.program.build === undefined ? [] : this.#globals.map(({ value }) => String(value)),
      handles: this.handles.save(),
      workingDirectory: this.workingDirectory.save(),
    };
  }

  revive(saved: Saved): this {
    this.place = placeIn(saved.record('place'));
    if (this.place.started) saved.later('linked', () => this.#reviveInstance(saved));
    return this;
  }

  protected importNamed(name: string): Import<PlainGuest> {
    return plainImport(name);
  }

  protected attach(): boolean {
    if (this.exports) return true;
    try {
      this.#instantiate();
    } catch (error) {
      calls.crash(this.process, error instanceof RangeError ? SIGKILL : SIGSEGV, (error as Error).message);
      return false;
    }
    this.handles = new Handles(this.process).inherit();
    if (this.program.isGo) this.workingDirectory.putInEnvironment();
    return true;
  }

  protected detach(): void {}

  /** It can set no handler. */
  protected announceSignal(): void {}

  /** That instruction is how `abort` and a Rust panic end. */
  protected override signalForTrap(reason: string): number {
    return /unreachable/i.test(reason) ? SIGABRT : SIGSEGV;
  }

  #instantiate(): void {
    const { exports } = new WebAssembly.Instance(this.program.module, this.imports);
    this.exports = exports as Record<string, unknown> & ProgramExports;
    this.memory = new GuestMemory(this.exports.memory);
  }

  get #globals(): { value: number | bigint }[] {
    return Object.entries(this.exports).flatMap(([name, global]) => (name.startsWith(GLOBAL_PREFIX) ? [global] : []));
  }

  #reviveInstance(saved: Saved): void {
    const [memory, frames, values] = [saved.bytes('memory'), saved.bytes('frames'), saved.texts('globals')];
    const addedPages = memory.length / PAGE_BYTES - this.program.memoryPages;
    const isSound = Number.isInteger(addedPages) && addedPages >= 0 && frames.length % 4 === 0;
    check(isSound && memory.length + frames.length <= this.process.memoryBytes, "a program's memory is not valid");
    this.#instantiate();
    checkRoom(this.memory.grow(addedPages));
    this.memory.bytes.set(memory);
    this.#committed = this.#top = frames.length / 4;
    this.#frames = new Int32Array(Math.max(FIRST_FRAME_WORDS, 2 ** Math.ceil(Math.log2(this.#top))));
    new Uint8Array(this.#frames.buffer).set(frames);
    for (const [at, global] of this.#globals.entries())
      global.value = typeof global.value === 'bigint' ? BigInt(values[at]) : Number(values[at]);
    this.handles = new Handles(this.process).revive(saved.records('handles'));
    this.workingDirectory.revive(saved.record('workingDirectory'));
  }

  #growFrames(): void {
    const { process } = this;
    const { byteLength } = this.#frames;
    if (byteLength >= MAX_FRAME_BYTES || calls.useMemory(process, process.memoryBytes + byteLength))
      throw new RangeError('its stack overflowed');
    const grown = new Int32Array(2 * this.#frames.length);
    grown.set(this.#frames);
    this.#frames = grown;
  }
}
