import EventEmitter from 'node:events';
import { abortError } from '../core/errors.ts';
import { holdForSignals, onSignal, signalNumber } from '../core/signals.ts';
import type { Socket } from '../net/socket.ts';
import { type Command, launch, statusOf } from './launch.ts';
import { WNOHANG } from './sync.ts';

const { sys } = native;

/** Each child that has not ended, and whether it keeps this process alive. */
const running = new Map<ChildProcess, boolean>();

function updateHold(): void {
  holdForSignals([...running.values()].includes(true));
}

onSignal('SIGCHLD', (): void => {
  const word = new Int32Array(1);
  for (const child of running.keys()) {
    if (sys.waitpid(child.pid as number, word, WNOHANG) <= 0) continue;
    running.delete(child);
    [child.exitCode, child.signalCode] = statusOf(word[0]);
    process.nextTick((): boolean => child.emit('exit', child.exitCode, child.signalCode));
  }
  updateHold();
});

export class ChildProcess extends EventEmitter {
  readonly pid: number | undefined;
  readonly spawnfile: string;
  readonly spawnargs: string[];
  readonly stdio: (Socket | null)[];
  readonly stdin: Socket | null;
  readonly stdout: Socket | null;
  readonly stderr: Socket | null;
  exitCode: number | null = null;
  signalCode: string | null = null;
  killed = false;
  connected = false;

  constructor(command: Command) {
    super();
    const { pid, error, ends } = launch(command, 'spawn');
    this.pid = pid;
    this.spawnfile = command.file;
    this.spawnargs = command.args;
    this.stdio = command.stdio.map((kind: unknown, fd: number): Socket | null => {
      if (ends[fd] === undefined) return null;
      if (kind === 'ipc') return require('./channel.ts').attachChannel(this, ends[fd]);
      return new (require('../net/socket.ts').Socket)({
        fd: ends[fd],
        readable: fd !== 0,
        writable: fd === 0 || fd > 2,
      });
    });
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    const ended = this.#closeWhenDone();
    if (error) {
      this.exitCode = (error as Loose).errno;
      process.nextTick((): unknown => [this.emit('error', error), ended()]);
      return;
    }
    running.set(this, true);
    updateHold();
    process.nextTick((): boolean => this.emit('spawn'));
    this.once('exit', (): void => process.nextTick(ended));
    this.#limit(command.options);
  }

  kill(signal: string | number = 'SIGTERM'): boolean {
    const sent = running.has(this) && sys.kill(this.pid as number, signalNumber(signal)) === 0;
    this.killed ||= sent;
    return sent;
  }

  ref(): void {
    if (running.has(this)) running.set(this, true);
    updateHold();
  }

  unref(): void {
    if (running.has(this)) running.set(this, false);
    updateHold();
  }

  /** `close` waits for the output to end, and for a call of the function that this returns. */
  #closeWhenDone(): () => void {
    const outputs = this.stdio.slice(1).filter(Boolean) as Socket[];
    let awaited = outputs.length + 1;
    const oneDone = (): unknown => --awaited === 0 && this.emit('close', this.exitCode, this.signalCode);
    for (const output of outputs) output.once('close', oneDone);
    return (): void => {
      this.stdin?.destroy();
      for (const output of outputs)
        if (output.readableFlowing === null && output.listenerCount('readable') === 0) output.resume();
      oneDone();
    };
  }

  #limit({ timeout, killSignal, signal }: Loose): void {
    const timer = timeout > 0 ? setTimeout((): boolean => this.kill(killSignal), timeout) : undefined;
    const abort = (): unknown => this.kill(killSignal) && this.emit('error', abortError(signal));
    if (signal?.aborted) process.nextTick(abort);
    signal?.addEventListener('abort', abort);
    this.once('exit', (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    });
  }
}
