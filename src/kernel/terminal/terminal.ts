import { type ByteString, fromByteString, toByteString } from '../../base/bytes.ts';
import { O_WRONLY, SIGCONT, SIGHUP, SIGWINCH } from '../../base/constants.ts';
import { EAGAIN, EIO, type Errno } from '../../base/errno.ts';
import { type Inode, S_IFCHR } from '../../fs/inode.ts';
import type { HostOutput } from '../files/host-streams.ts';
import type { FileServices, KernelVirtual, OpenFile } from '../files/open-file.ts';
import type { Fields, Saved } from '../state/saved.ts';
import type { WaitQueue } from '../wait-queue.ts';
import { LineDiscipline } from './line-discipline.ts';
import { TerminalFile } from './terminal-file.ts';
import { Key, Output, TERMIOS_BYTES, Termios } from './termios.ts';

const PTS_MAJOR = 136;
/** Keys that no program has read yet. */
export const MAX_TYPED_AHEAD = 16 * 1024 * 1024;
const MAX_WRITE = 16 * 1024;

export interface WindowSize {
  readonly cols: number;
  readonly rows: number;
}

/** A session in POSIX's sense, of process groups. Its id is its leader's. */
export class PosixSession {
  terminal: Terminal | undefined = undefined;

  constructor(readonly id: number) {}

  save(): Fields {
    return { id: this.id, terminal: this.terminal };
  }

  revive(saved: Saved): void {
    this.terminal = saved.objectIfAny('terminal', Terminal);
  }
}

/** A key, a new size or a hang-up has no caller, so the terminal says by number who must hear of it. */
export interface TerminalServices extends FileServices {
  readonly terminals: Map<number, Terminal>;
  signalGroup(pgid: number, signal: number): void;
  signalProcess(pid: number, signal: number): void;
}

/** A pseudo-terminal whose other side is the host, or a MasterFile. */
export class Terminal {
  readonly number: number;
  readonly inode: Inode;
  readonly changed: WaitQueue;
  readonly termios: Termios;
  readonly discipline: LineDiscipline;
  /** The session that it controls, and the group there that may use it. */
  posixSession: PosixSession | undefined;
  foreground = 0;
  outputStopped = false;
  hungUp: boolean;
  /** A program holds the other side, so it lasts until that closes. */
  hasMaster = false;
  #openFiles = 0;
  #wasOpened = false;
  readonly #outputEnd: OpenFile;

  /** Without `hasKeyboard`, reading gives end of file and output passes unchanged. */
  constructor(
    readonly kernel: TerminalServices,
    readonly output: HostOutput,
    public size: WindowSize,
    readonly hasKeyboard: boolean,
    /** Given for one that was saved. */
    earlier?: { readonly number: number; readonly inode: Inode; readonly hungUp: boolean },
  ) {
    let number = earlier?.number ?? 0;
    while (!earlier && kernel.terminals.has(number)) number++;
    this.number = number;
    this.hungUp = earlier?.hungUp ?? false;
    if (!this.hungUp) kernel.terminals.set(number, this);
    const virtual: KernelVirtual = { open: (flags) => this.open(flags) };
    this.inode = earlier ? Object.assign(earlier.inode, { virtual }) : kernel.anonymousInode(S_IFCHR | 0o620, virtual);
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
    return this.foreground !== this.posixSession?.id || this.discipline.canonical || this.discipline.readable;
  }

  get isDeserted(): boolean {
    return this.hungUp || (this.#wasOpened && this.#openFiles === 0);
  }

  open(flags: number): OpenFile | Errno {
    return this.hungUp ? EIO : this.newFile(flags);
  }

  newFile(flags: number): TerminalFile {
    this.#openFiles++;
    this.#wasOpened = true;
    return new TerminalFile(flags, this);
  }

  fileClosed(): void {
    if (--this.#openFiles > 0) return;
    if (this.hasMaster) this.changed.wakeAll();
    else if (!this.posixSession) this.hangUp();
  }

  control(posixSession: PosixSession, foreground: number): void {
    this.posixSession = posixSession;
    posixSession.terminal = this;
    this.foreground = foreground;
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
    const leader = this.posixSession?.id;
    this.hungUp = true;
    this.kernel.terminals.delete(this.number);
    this.discipline.flush();
    this.#outputEnd.release();
    if (leader) for (const signal of [SIGHUP, SIGCONT]) this.kernel.signalProcess(leader, signal);
  }

  leaderExited(): void {
    if (this.posixSession) this.posixSession.terminal = undefined;
    this.posixSession = undefined;
    this.kernel.signalGroup(this.foreground, SIGHUP);
    this.hangUp();
  }

  /** In raw mode with no least count, how long a read waits before it gives nothing. */
  get readTimeoutMs(): number | undefined {
    const { discipline, termios } = this;
    return discipline.canonical || termios.character(Key.min) > 0 ? undefined : 100 * termios.character(Key.time);
  }

  read(target: Uint8Array, at: number, count: number): number | Errno {
    if (this.hungUp || !this.hasKeyboard) return 0;
    const { discipline, termios } = this;
    const least = discipline.canonical ? 0 : Math.min(count, termios.character(Key.min));
    const tenths = discipline.canonical ? 0 : termios.character(Key.time);
    if (discipline.readable && (discipline.available >= least || tenths > 0)) {
      if (this.hasMaster) this.changed.wakeAll();
      return discipline.read(target, at, count);
    }
    return EAGAIN;
  }

  write(source: Uint8Array, at: number, wanted: number): number | Errno {
    if (this.hungUp) return EIO;
    if (!this.acceptsOutput) return EAGAIN;
    if (!this.hasKeyboard) return this.output.put(source, at, wanted);
    const count = Math.min(wanted, MAX_WRITE);
    this.#show(toByteString(source.subarray(at, at + count)));
    return count;
  }

  save(): Fields {
    const { number, inode, output, size, hasKeyboard, posixSession, foreground, outputStopped, hungUp } = this;
    const input = { termios: this.termios.bytes.slice(), discipline: this.discipline.save() };
    const control = { posixSession, foreground, outputStopped, hungUp, wasOpened: this.#wasOpened };
    return { number, inode, output, size, hasKeyboard, ...input, ...control };
  }

  /** Those who wait for it are its output's. */
  revive(saved: Saved): void {
    this.posixSession = saved.objectIfAny('posixSession', PosixSession);
    this.foreground = saved.word('foreground');
    this.outputStopped = saved.flag('outputStopped');
    this.#wasOpened ||= saved.flag('wasOpened');
    this.termios.bytes.set(saved.bytes('termios').subarray(0, TERMIOS_BYTES));
    this.discipline.revive(saved.record('discipline'));
    if (this.hungUp) saved.later('linked', () => this.#outputEnd.release());
  }

  #show(text: ByteString): void {
    const bytes = fromByteString(
      this.termios.output(Output.OPOST | Output.ONLCR) ? text.replaceAll('\n', '\r\n') : text,
    );
    if (!this.hungUp) this.output.send(bytes, 0, bytes.length);
  }
}
