import { POLLERR, POLLHUP, POLLIN, POLLOUT, SIGTTOU } from '../../base/constants.ts';
import { EINVAL, EIO, ENOTTY, EPERM, type Errno, ESRCH } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import { OpenFile } from '../files/open-file.ts';
import type { Process } from '../process/process.ts';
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

  get inode(): Inode {
    return this.terminal.inode;
  }

  override get changed(): WaitQueue {
    return this.terminal.changed;
  }

  override get available(): number {
    return this.terminal.discipline.available;
  }

  override read(reader: Process, target: Uint8Array, at: number, count: number): number | Errno {
    return this.terminal.read(reader, target, at, count);
  }

  override write(writer: Process, source: Uint8Array, at: number, count: number): number | Errno {
    return this.terminal.write(writer, source, at, count);
  }

  override poll(): number {
    const { terminal } = this;
    if (terminal.hungUp) return POLLIN | POLLOUT | POLLHUP | POLLERR;
    return (
      (terminal.discipline.readable || !terminal.hasKeyboard ? POLLIN : 0) | (terminal.acceptsOutput ? POLLOUT : 0)
    );
  }

  override ioctl(caller: Process, request: number, argument: Uint8Array): Errno | 0 {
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
      case Tty.getForeground:
      case Tty.getSession:
        if (caller.session !== terminal.session) return ENOTTY;
        fields.setInt32(0, request === Tty.getSession ? caller.session.id : terminal.foreground, true);
        return 0;
      case Tty.becomeControlling:
        if (caller.session === terminal.session) return 0;
        if (terminal.session || caller.session.terminal || caller.session.id !== caller.pid) return EPERM;
        terminal.control(caller);
        return 0;
      default:
        return terminal.checkForeground(caller, SIGTTOU) || this.#change(caller, request, argument, fields);
    }
  }

  #change(caller: Process, request: number, argument: Uint8Array, fields: DataView): Errno | 0 {
    const { terminal } = this;
    switch (request) {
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
      case Tty.setForeground: {
        const pgid = fields.getInt32(0, true);
        if (caller.session !== terminal.session) return ENOTTY;
        if (pgid < 0) return EINVAL;
        const member = terminal.kernel.group(pgid)[0] ?? terminal.kernel.processes.get(pgid);
        if (member?.session !== caller.session) return member ? EPERM : ESRCH;
        terminal.foreground = pgid;
        break;
      }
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
}
