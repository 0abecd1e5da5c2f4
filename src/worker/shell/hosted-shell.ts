import { fromByteString, toByteString } from '../../base/bytes.ts';
import { SIGWINCH } from '../../base/constants.ts';
import { check, type Fields, type Saved } from '../../kernel/state/saved.ts';
import type { WindowSize } from '../../kernel/terminal/terminal.ts';
import { OUTPUT_WINDOW, type OutputFd, STDOUT } from '../../protocol/slot.ts';
import { HostedJob } from '../hosted-job.ts';
import { MAX_TAIL_BYTES, ScreenTail } from './screen-tail.ts';

/** An interactive shell's job. In a copy it has no terminal on the host, until one is attached. */
export class HostedShell extends HostedJob {
  #tail = new ScreenTail();
  #isAttached = true;

  override save(): Fields {
    return { ...super.save(), screen: fromByteString(this.#tail.text), isCut: this.#tail.isCut };
  }

  override revive(saved: Saved): void {
    super.revive(saved);
    const screen = saved.bytes('screen');
    check(screen.length <= MAX_TAIL_BYTES, "a shell's screen is too long");
    this.#tail = new ScreenTail(toByteString(screen), saved.flag('isCut'));
  }

  override copied(): void {
    this.#isAttached = false;
    this.allowOutput(Infinity, Infinity);
  }

  /** Returns false if it has ended. */
  attach(size: Partial<WindowSize>): boolean {
    const { terminal, leader } = this;
    if (!terminal || terminal.hungUp || leader.exited) return false;
    const { replay, isCut } = this.#tail;
    this.#isAttached = this.awaited = true;
    this.tell('started', leader.pid);
    this.allowOutput(Infinity, OUTPUT_WINDOW - replay.length);
    super.receive(STDOUT, replay, 0, replay.length);
    terminal.resize({ cols: size.cols ?? terminal.size.cols, rows: size.rows ?? terminal.size.rows });
    if (isCut) this.sandbox.kernel.signalGroup(terminal.foreground, SIGWINCH);
    return true;
  }

  protected override receive(stream: OutputFd, source: Uint8Array, at: number, count: number): void {
    this.#tail.add(source, at, count);
    if (this.#isAttached) super.receive(stream, source, at, count);
  }
}
