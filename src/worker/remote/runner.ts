import { type ForkLaunch, PortedGuest, type PortedState } from '../../abi/ported/guest.ts';
import { detachImage } from '../../abi/ported/instance.ts';
import { concatBytes } from '../../base/bytes.ts';
import { BLOCKED, ENOMEM, type Errno } from '../../base/errno.ts';
import { inSlices } from '../../base/slices.ts';
import { type Calls, calls } from '../../kernel/calls/index.ts';
import { TRANSFER_STEP } from '../../kernel/limits.ts';
import { type Process, RATION } from '../../kernel/process/process.ts';
import { READS, type RemoteResult, WRITES } from '../../protocol/remote-calls.ts';
import {
  type Advance,
  buffersOf,
  type FromRunner,
  type RunnerKind,
  type ToRunner,
  UNANSWERED,
  type Work,
} from '../../protocol/runner.ts';
import type { Slot } from '../slot.ts';

const TURN_MS = 2;
/** What programs call in the midst of their work. For any other call a spread process goes home. */
const RELAYED: ReadonlySet<string> = new Set<keyof Calls>([
  ...(['read', 'write', 'pread', 'pwrite', 'seek', 'openat', 'close', 'fstatat'] as const),
  ...(['clockTime', 'cputime', 'getid', 'sigprocmask', 'useMemory', 'crash', 'exit'] as const),
]);

/** All of a process that a program and its bindings use, other than through system calls. */
type StandIn = Pick<Process, 'attention' | 'handlerDue' | 'runnable' | 'debt' | 'call' | 'endCall' | 'charge'>;

type Transfer = [fd: number, buffer: Uint8Array, at: number, count: number];

const noWork = (): Work => ({ fuel: 0, ms: 0, taken: 0, calls: [], wantsHome: false });

/** Runs one program for a kernel in another worker. To the program this is its process. */
export class Runner implements StandIn {
  attention = false;
  handlerDue = false;
  runnable = false;
  readonly debt = 0;
  readonly call = undefined;
  #guest: PortedGuest | undefined;
  #mostMemory = 0;
  #answer: RemoteResult | undefined;
  #advance: Advance | undefined;
  readonly #written: Uint8Array[] = [];
  #work = noWork();
  #isScheduled = false;
  #hasEnded = false;
  readonly #tenant = {};

  constructor(
    readonly slot: Slot,
    readonly kind: RunnerKind,
    readonly line: MessagePort,
    readonly module: WebAssembly.Module,
    readonly onEnd: () => void,
  ) {
    line.onmessage = ({ data }: MessageEvent<ToRunner>): void => this.#receive(data);
    this.#send(['ready']);
  }

  endCall(): void {}

  charge(fuel: number): void {
    this.#work.fuel += fuel;
  }

  /** The first try blocks, and the call is sent. The second, after the answer has come, returns that. */
  makeCall(name: keyof Calls, args: unknown[]): unknown {
    const answer = this.#answer;
    if (answer && !UNANSWERED.includes(name)) {
      this.#answer = undefined;
      const [value, bytes] = answer;
      if (bytes) (args[1] as Uint8Array).set(bytes, args[2] as number);
      return value;
    }
    if (name === 'useMemory' && (args[0] as number) > this.#mostMemory) {
      this.#work.refusedBytes = args[0] as number;
      return ENOMEM;
    }
    const advanced = this.#fromAdvance(name, args);
    if (advanced) return advanced;
    const isLong = (READS.includes(name) || WRITES.includes(name)) && (args[3] as number) > TRANSFER_STEP;
    if (isLong || (this.kind === 'spread' && !RELAYED.has(name))) return this.#waitForHome();
    this.#work.calls.push([name, toPlainData(name, args)]);
    if (name === 'useMemory') return 0;
    this.runnable = false;
    return BLOCKED;
  }

  /** A slot's own sandboxes come first. */
  giveWay(): void {
    if (this.kind !== 'spread') return;
    this.#work.wantsHome = true;
    this.#report();
  }

  end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#guest?.dispose();
    this.#guest = undefined;
    this.slot.pool.forget(this.#tenant);
    this.line.close();
    this.onEnd();
  }

  #receive(message: ToRunner): void {
    switch (message[0]) {
      case 'start':
        this.#mostMemory = message[2];
        this.#start(message[1], message[3]);
        break;
      case 'result':
        this.#answer = message[1];
        this.attention = this.handlerDue = message[2];
        this.#mostMemory = message[3];
        this.#advance = message[4];
        this.runnable = true;
        this.#run();
        break;
      case 'room':
        this.#mostMemory = message[1];
        break;
      case 'signal':
        this.attention = this.handlerDue = true;
        this.#advance = undefined;
        break;
      case 'leave':
        void this.#leave();
        break;
      case 'end':
        this.end();
    }
  }

  #start(key: string, state: PortedState | undefined): void {
    const { pool } = this.slot;
    const context = { pool, tenant: this.#tenant, calls: remoteCalls, compileSide: () => this.#waitForHome() };
    this.#guest = new PortedGuest(this as StandIn as Process, context, this.slot.addModule(key, this.module));
    if (state) this.#guest.state = state;
    this.runnable = true;
    this.#run();
  }

  #run(): void {
    const { loop } = this.slot;
    const guest = this.#guest;
    if (!guest || !this.runnable) return;
    const work = this.#work;
    const startedAt = loop.preciseNow();
    while (this.runnable && work.ms < TURN_MS) {
      const left = guest.run(RATION);
      work.fuel += RATION - left;
      work.ms = loop.preciseNow() - startedAt;
    }
    this.#report();
    if (!this.runnable || this.#isScheduled) return;
    this.#isScheduled = true;
    loop.soon(() => {
      this.#isScheduled = false;
      this.#run();
    }, true);
  }

  /** Returns how many bytes it has read or written, if it could do all that was asked. */
  #fromAdvance(name: keyof Calls, args: unknown[]): number {
    const advance = this.#advance;
    const [fd, buffer, at, count] = args as Transfer;
    if (name === 'read' && fd === advance?.input && count <= advance.bytes.length) {
      buffer.set(advance.bytes.subarray(0, count), at);
      advance.bytes = advance.bytes.subarray(count);
      this.#work.taken += count;
    } else if (name === 'write' && fd === advance?.output && count <= advance.room) {
      this.#written.push(buffer.slice(at, at + count));
      advance.room -= count;
    } else return 0;
    return count;
  }

  #waitForHome(): Errno {
    this.#work.wantsHome = true;
    this.runnable = false;
    return BLOCKED;
  }

  #report(): void {
    const written = this.#written.length > 0 ? concatBytes(this.#written.splice(0)) : undefined;
    this.#send(['worked', { ...this.#work, written }], written && [written.buffer]);
    this.#work = noWork();
  }

  async #leave(): Promise<void> {
    const guest = this.#guest as PortedGuest;
    this.runnable = this.attention = this.handlerDue = false;
    await inSlices(this.slot.loop, guest.copyAhead());
    if (this.#hasEnded) return;
    const { state } = guest;
    guest.dispose();
    this.#guest = undefined;
    this.#send(['left', state], buffersOf(state));
  }

  #send(message: FromRunner, transfer: Transferable[] = []): void {
    this.line.postMessage(message, transfer);
  }
}

function toPlainData(name: keyof Calls, args: unknown[]): unknown[] {
  if (name === 'fork') return [detachImage((args[0] as ForkLaunch).image), (args[0] as ForkLaunch).bytes];
  const [fd, buffer, at, count, ...rest] = args as Transfer;
  if (READS.includes(name)) return [fd, undefined, 0, count, ...rest];
  return WRITES.includes(name) ? [fd, buffer.slice(at, at + count), 0, count, ...rest] : args;
}

const remoteCalls = Object.fromEntries(
  Object.keys(calls).map((name) => [
    name,
    (runner: Runner, ...args: unknown[]): unknown => runner.makeCall(name as keyof Calls, args),
  ]),
) as Record<keyof Calls, unknown> as Calls;
