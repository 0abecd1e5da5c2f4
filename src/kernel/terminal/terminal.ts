import { type ByteString, fromByteString, toByteString } from '../../base/bytes.ts';
import { O_WRONLY, SIGCONT, SIGHUP, SIGTTIN, SIGTTOU, SIGWINCH } from '../../base/constants.ts';
import { EAGAIN, EIO, type Errno } from '../../base/errno.ts';
import { type Inode, S_IFCHR } from '../../fs/inode.ts';
import type { HostOutput } from '../files/host-streams.ts';
import type { OpenFile } from '../files/open-file.ts';
import type { Kernel } from '../kernel.ts';
import { isOrphanedGroup } from '../process/lifecycle.ts';
import type { Process, ProcessSession } from '../process/process.ts';
import { SIG_IGN } from '../process/signal-state.ts';
import type { WaitQueue } from '../wait-queue.ts';
import { LineDiscipline } from './line-discipline.ts';
import { TerminalFile } from './terminal-file.ts';
import { Key, Local, Output, Termios } from './termios.ts';

const PTS_MAJOR = 136;
/** Keys that no program has read yet. */
export const MAX_TYPED_AHEAD = 16 * 1024 * 1024;
const MAX_WRITE = 16 * 1024;

export interface WindowSize {
  readonly cols: number;
  readonly rows: number;
}

/** A pseudo-terminal whose other side is the host, or a MasterFile. */
export class Terminal {
  readonly number: number;
  readonly inode: Inode;
  readonly changed: WaitQueue;
  readonly termios: Termios;
  readonly discipline: LineDiscipline;
  /** The session that it controls, and the group there that may use it. */
  session: ProcessSession | undefined;
  foreground = 0;
  outputStopped = false;
  hungUp = false;
  /** A program holds the other side, so it lasts until that closes. */
  hasMaster = false;
  #openFiles = 0;
  #wasOpened = false;
  readonly #outputEnd: OpenFile;

  /** Without `hasKeyboard`, reading gives end of file and output passes unchanged. */
  constructor(
    readonly kernel: Kernel,
    readonly output: HostOutput,
    public size: WindowSize,
    readonly hasKeyboard: boolean,
  ) {
    let number = 0;
    while (kernel.terminals.has(number)) number++;
    this.number = number;
    kernel.terminals.set(number, this);
    this.inode = kernel.anonymousInode(S_IFCHR | 0o620, { open: (flags) => this.open(flags) });
    this.inode.rdev = (PTS_MAJOR << 8) | (number & 0xff) | ((number >> 8) << 20);
    this.changed = output.changed;
    this.#outputEnd = output.open(O_WRONLY).retain();
    this.termios = new Termios(hasKeyboard);
    this.discipline = new LineDiscipline(this.termios, {
      echo: (text) => this.#show(text),
      signal: (signal) => kernel.signalGroup(this.foreground, signal),
      setOutputStopped: (stopped) => {
        this.outputStopped = stopped;
      },
    });
  }

  get acceptsOutput(): boolean {
    return this.output.hasRoom && !this.outputStopped;
  }

  /** Unless its leader is editing a line, and has read all that was typed. */
  get isBusy(): boolean {
    return this.foreground !== this.session?.id || this.discipline.canonical || this.discipline.readable;
  }

  get isDeserted(): boolean {
    return this.hungUp || (this.#wasOpened && this.#openFiles === 0);
  }

  open(flags: number): OpenFile | Errno {
    if (this.hungUp) return EIO;
    this.#openFiles++;
    this.#wasOpened = true;
    return new TerminalFile(flags, this);
  }

  fileClosed(): void {
    if (--this.#openFiles > 0) return;
    if (this.hasMaster) this.changed.wakeAll();
    else if (!this.session) this.hangUp();
  }

  control(leader: Process): void {
    this.session = leader.session;
    leader.session.terminal = this;
    this.foreground = leader.pgid;
  }

  /** Returns false, and takes nothing, if too much is waiting to be read. */
  type(keys: Uint8Array): boolean {
    if (this.discipline.heldBytes + keys.length > MAX_TYPED_AHEAD) return false;
    this.discipline.type(toByteString(keys));
    this.changed.wakeAll();
    return true;
  }

  resize(size: WindowSize): void {
    const changed = size.cols !== this.size.cols || size.rows !== this.size.rows;
    this.size = size;
    if (changed) this.kernel.signalGroup(this.foreground, SIGWINCH);
  }

  /** The line is gone: reads give end of file and writes fail. */
  hangUp(): void {
    if (this.hungUp) return;
    const leader = this.session && this.kernel.processes.get(this.session.id);
    this.hungUp = true;
    this.kernel.terminals.delete(this.number);
    this.discipline.flush();
    this.#outputEnd.release();
    for (const signal of [SIGHUP, SIGCONT]) leader?.signal(signal);
  }

  leaderExited(): void {
    if (this.session) this.session.terminal = undefined;
    this.session = undefined;
    this.kernel.signalGroup(this.foreground, SIGHUP);
    this.hangUp();
  }

  /** Stops a background group that uses its terminal. Returns zero if the caller may go on. */
  checkForeground(caller: Process, signal: typeof SIGTTIN | typeof SIGTTOU): Errno | 0 {
    if (caller.session !== this.session || caller.pgid === this.foreground) return 0;
    if (caller.signals.blocks(signal) || caller.signals.action(signal).handler === SIG_IGN)
      return signal === SIGTTIN ? EIO : 0;
    if (isOrphanedGroup(this.kernel, caller.pgid)) return EIO;
    this.kernel.signalGroup(caller.pgid, signal);
    return caller.block();
  }

  read(reader: Process, target: Uint8Array, at: number, count: number): number | Errno {
    if (this.hungUp || !this.hasKeyboard) return 0;
    const refusal = this.checkForeground(reader, SIGTTIN);
    if (refusal) return refusal;
    const { discipline, termios } = this;
    const least = discipline.canonical ? 0 : Math.min(count, termios.character(Key.min));
    const tenths = discipline.canonical ? 0 : termios.character(Key.time);
    if (discipline.readable && (discipline.available >= least || tenths > 0)) {
      if (this.hasMaster) this.changed.wakeAll();
      return discipline.read(target, at, count);
    }
    if (discipline.canonical || least > 0) return EAGAIN;
    const deadline = reader.deadlineAfter(100 * tenths);
    return this.kernel.clock.monotonic() >= deadline ? 0 : reader.block(this.changed, deadline);
  }

  write(writer: Process, source: Uint8Array, at: number, wanted: number): number | Errno {
    const refusal = this.hungUp ? EIO : this.termios.local(Local.TOSTOP) ? this.checkForeground(writer, SIGTTOU) : 0;
    if (refusal) return refusal;
    if (!this.acceptsOutput) return EAGAIN;
    if (!this.hasKeyboard) return this.output.put(source, at, wanted);
    const count = Math.min(wanted, MAX_WRITE);
    this.#show(toByteString(source.subarray(at, at + count)));
    return count;
  }

  #show(text: ByteString): void {
    const bytes = fromByteString(
      this.termios.output(Output.OPOST | Output.ONLCR) ? text.replaceAll('\n', '\r\n') : text,
    );
    if (!this.hungUp) this.output.send(bytes, 0, bytes.length);
  }
}
