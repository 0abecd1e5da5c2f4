import { POLLERR, POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import { EIO, ENOTTY, type Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import { type Caller, OpenFile } from '../files/open-file.ts';
import type { Fields } from '../state/saved.ts';
import type { WaitQueue } from '../wait-queue.ts';
import type { Terminal } from './terminal.ts';

/** The requests of ioctl_tty(2) that we have. */
export const Tty = {
  getAttributes: 0x5401,
  setAttributes: 0x5402,
  setAfterDrain: 0x5403,
  setAfterFlush: 0x5404,
  drain: 0x5409,
  flow: 0x540a,
  flush: 0x540b,
  becomeControlling: 0x540e,
  getForeground: 0x540f,
  setForeground: 0x5410,
  getSize: 0x5413,
  setSize: 0x5414,
  getSession: 0x5429,
  getNumber: 0x80045430 | 0,
  setLock: 0x40045431,
} as const;
const FLUSH_OUTPUT_ONLY = 1;
const Flow = { stop: 0, start: 1 } as const;

export class TerminalFile extends OpenFile {
  constructor(
    flags: number,
    readonly terminal: Terminal,
  ) {
    super(flags);
  }

  override get hasJobControl(): boolean {
    return !this.terminal.hungUp;
  }

  get inode(): Inode {
    return this.terminal.inode;
  }

  override get changed(): WaitQueue {
    return this.terminal.changed;
  }

  override get available(): number {
    return this.terminal.discipline.available;
  }

  override read(_reader: Caller, target: Uint8Array, at: number, count: number): number | Errno {
    return this.terminal.read(target, at, count);
  }

  override write(_writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    return this.terminal.write(source, at, count);
  }

  override poll(): number {
    const { terminal } = this;
    if (terminal.hungUp) return POLLIN | POLLOUT | POLLHUP | POLLERR;
    return (
      (terminal.discipline.readable || !terminal.hasKeyboard ? POLLIN : 0) | (terminal.acceptsOutput ? POLLOUT : 0)
    );
  }

  /** Whether job control lets a background group make the request. */
  allowsFromBackground(request: number, _argument: Uint8Array): boolean {
    return request === Tty.getAttributes || request === Tty.getSize || request === Tty.setSize;
  }

  /** `argument` holds the request's struct, and may be filled in. */
  ioctl(request: number, argument: Uint8Array): Errno | 0 {
    const { terminal } = this;
    if (terminal.hungUp) return EIO;
    const fields = new DataView(argument.buffer, argument.byteOffset, argument.length);
    switch (request) {
      case Tty.getAttributes:
        argument.set(terminal.termios.bytes);
        return 0;
      case Tty.getSize:
        argument.fill(0);
        fields.setUint16(0, terminal.size.rows, true);
        fields.setUint16(2, terminal.size.cols, true);
        return 0;
      case Tty.setSize:
        terminal.resize({ rows: fields.getUint16(0, true), cols: fields.getUint16(2, true) });
        return 0;
      case Tty.setAttributes:
      case Tty.setAfterDrain:
      case Tty.setAfterFlush:
        if (request === Tty.setAfterFlush) terminal.discipline.flush();
        terminal.discipline.configure(argument);
        break;
      case Tty.flush:
        if (argument[0] !== FLUSH_OUTPUT_ONLY) terminal.discipline.flush();
        break;
      case Tty.flow:
        if (argument[0] === Flow.stop || argument[0] === Flow.start) terminal.outputStopped = argument[0] === Flow.stop;
        break;
      // Output goes straight to the host, so there is never any to wait for.
      case Tty.drain:
        break;
      default:
        return ENOTTY;
    }
    terminal.changed.wakeAll();
    return 0;
  }

  protected override close(): void {
    this.terminal.fileClosed();
  }

  override save(): Fields {
    return { ...super.save(), terminal: this.terminal };
  }
}
