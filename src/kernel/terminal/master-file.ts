import { POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import { BLOCKED, EAGAIN, EIO, ENOSPC, type Errno } from '../../base/errno.ts';
import { ByteRing, RING_BYTES } from '../files/byte-ring.ts';
import { HostOutput, NO_RECEIVER } from '../files/host-streams.ts';
import type { Caller, FileServices } from '../files/open-file.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { Terminal, type TerminalServices } from './terminal.ts';
import { TerminalFile, Tty } from './terminal-file.ts';

/** As on Linux. */
const MAX_UNREAD_KEYS = 4096;
/** One key can reprint or erase a whole line, so a long write gives way often. */
const KEYS_PER_STEP = 32;
const FUEL_PER_KEY = 20;
/** Leaves room in the ring for one more write, which may double as newlines become CR LF. */
const OUTPUT_CREDIT = RING_BYTES / 4;

/** Terminals start unlocked, and cannot be locked. */
const isForMaster = (request: number, argument: Uint8Array): boolean =>
  request === Tty.getNumber || (request === Tty.setLock && !argument.some(Boolean));

/** What /dev/ptmx gives: the keyboard and screen of a new terminal, for a program to work. */
export class MasterFile extends TerminalFile {
  readonly #screen = new ByteRing();

  /** `terminal` is given for one that was saved. */
  static open(kernel: TerminalServices, flags: number, terminal?: Terminal): MasterFile | Errno {
    if (!kernel.memory.reserve(RING_BYTES)) return ENOSPC;
    const output = (): HostOutput => new HostOutput(kernel, NO_RECEIVER, OUTPUT_CREDIT);
    return new MasterFile(flags, terminal ?? new Terminal(kernel, output(), { cols: 0, rows: 0 }, true));
  }

  private constructor(flags: number, terminal: Terminal) {
    super(flags, terminal);
    const receive = (source: Uint8Array, at: number, count: number): void => {
      this.#screen.push(source, at, count);
      terminal.output.setCredit(OUTPUT_CREDIT - this.#screen.length);
    };
    terminal.output.receiver = { ...NO_RECEIVER, receive };
    terminal.hasMaster = true;
    terminal.discipline.maxLineBytes = MAX_UNREAD_KEYS - 1;
  }

  override get hasJobControl(): boolean {
    return false;
  }

  override get available(): number {
    return this.#screen.length;
  }

  override read(_reader: Caller, target: Uint8Array, at: number, count: number): number | Errno {
    if (this.#screen.length === 0) return this.terminal.isDeserted ? EIO : EAGAIN;
    const read = this.#screen.shift(target, at, count);
    this.terminal.output.setCredit(OUTPUT_CREDIT - this.#screen.length);
    return read;
  }

  override write(writer: Caller, source: Uint8Array, at: number, wanted: number): number | Errno {
    if (!this.#takesKeys) return EAGAIN;
    if (writer.mustGiveWay) return BLOCKED;
    const count = Math.min(wanted, KEYS_PER_STEP);
    writer.charge(FUEL_PER_KEY * count + this.terminal.discipline.heldBytes);
    return this.terminal.type(source.subarray(at, at + count)) ? count : EIO;
  }

  override poll(): number {
    const forReader = (this.#screen.length > 0 ? POLLIN : 0) | (this.terminal.isDeserted ? POLLHUP : 0);
    return forReader | (this.#takesKeys ? POLLOUT : 0);
  }

  override allowsFromBackground(request: number, argument: Uint8Array): boolean {
    return isForMaster(request, argument) || super.allowsFromBackground(request, argument);
  }

  override ioctl(request: number, argument: Uint8Array): Errno | 0 {
    if (!isForMaster(request, argument)) return super.ioctl(request, argument);
    if (request === Tty.getNumber)
      new DataView(argument.buffer, argument.byteOffset).setInt32(0, this.terminal.number, true);
    return 0;
  }

  override save(): Fields {
    return { ...super.save(), screen: this.#screen.save() };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    super.revive(saved, kernel);
    this.#screen.revive(saved.bytes('screen'));
  }

  get #takesKeys(): boolean {
    const { discipline } = this.terminal;
    return !discipline.readable || discipline.heldBytes < MAX_UNREAD_KEYS;
  }

  protected override close(): void {
    this.terminal.hangUp();
    this.#screen.clear();
    this.terminal.kernel.memory.release(RING_BYTES);
  }
}
