import { type ForkLaunch, PortedGuest } from '../../abi/ported/guest.ts';
import { detachImage } from '../../abi/ported/instance.ts';
import { BLOCKED, ENOMEM } from '../../base/errno.ts';
import { type Calls, calls } from '../../kernel/calls/index.ts';
import { type Process, RATION } from '../../kernel/process/process.ts';
import { READS, type RemoteCall, type RemoteResult, WRITES } from '../../protocol/remote-calls.ts';
import { type FromShell, type ToShell, UNANSWERED } from '../../protocol/shell.ts';
import type { Slot } from '../slot.ts';

const RATIONS_PER_TURN = 32;
const MAX_READ_BYTES = 1024 * 1024;

/** All of a process that bash and its bindings use, other than through system calls. */
type StandIn = Pick<Process, 'attention' | 'handlerDue' | 'runnable' | 'debt' | 'call' | 'endCall'>;

/** Runs one interactive bash in the shell worker. To its program this is the process; the real one is in a slot. */
class ShellRunner implements StandIn {
  attention = false;
  handlerDue = false;
  runnable = true;
  readonly debt = 0;
  readonly call = undefined;
  #guest: PortedGuest | undefined;
  #memoryLimit = 0;
  #answer: RemoteResult | undefined;
  readonly #tenant = {};

  constructor(
    readonly slot: Slot,
    readonly messagePort: MessagePort,
    readonly module: WebAssembly.Module,
  ) {}

  endCall(): void {}

  receive(message: ToShell): void {
    switch (message[0]) {
      case 'start': {
        const [, key, memoryLimit, state] = message;
        this.#memoryLimit = memoryLimit;
        this.#guest = new PortedGuest(
          this as StandIn as Process,
          { pool: this.slot.pool, tenant: this.#tenant, calls: remoteCalls },
          this.slot.addModule(key, this.module),
        );
        if (state) this.#guest.state = state;
        this.runnable = true;
        this.#run();
        break;
      }
      case 'result':
        this.#answer = message[1];
        this.attention = this.handlerDue = message[2];
        this.runnable = true;
        this.#run();
        break;
      case 'signal':
        this.attention = this.handlerDue = true;
        break;
      case 'save':
        if (this.#guest) this.messagePort.postMessage(['saved', this.#guest.state] satisfies FromShell);
        break;
      case 'leave':
        if (this.#guest) this.messagePort.postMessage(['left', this.#guest.state] satisfies FromShell);
        this.#guest = undefined;
        this.attention = this.handlerDue = false;
        break;
      case 'end':
        this.#guest?.dispose();
        this.#guest = undefined;
        this.slot.pool.forget(this.#tenant);
        this.messagePort.close();
    }
  }

  /** The first try sends the call and blocks. The second, after the answer has come, returns that. */
  makeCall(name: keyof Calls, args: unknown[]): unknown {
    const answer = this.#answer;
    if (answer && !UNANSWERED.includes(name)) {
      this.#answer = undefined;
      const [value, bytes] = answer;
      if (bytes) (args[1] as Uint8Array).set(bytes, args[2] as number);
      return value;
    }
    if (name === 'useMemory' && (args[0] as number) > this.#memoryLimit) return ENOMEM;
    this.messagePort.postMessage([name, toPlainData(name, args)] satisfies RemoteCall);
    if (name === 'useMemory') return 0;
    this.runnable = false;
    return BLOCKED;
  }

  #run(): void {
    for (let rations = 0; rations < RATIONS_PER_TURN && this.runnable; rations++) this.#guest?.run(RATION);
    if (this.runnable && this.#guest) this.slot.loop.soon(() => this.#run(), true);
  }
}

function toPlainData(name: keyof Calls, args: unknown[]): unknown[] {
  if (name === 'fork') return [detachImage((args[0] as ForkLaunch).image), (args[0] as ForkLaunch).bytes];
  const [fd, buffer, at, count, ...rest] = args as [number, Uint8Array, number, number];
  if (READS.includes(name)) return [fd, undefined, 0, Math.min(count, MAX_READ_BYTES), ...rest];
  return WRITES.includes(name) ? [fd, buffer.slice(at, at + count), 0, count, ...rest] : args;
}

const remoteCalls = Object.fromEntries(
  Object.keys(calls).map((name) => [
    name,
    (runner: ShellRunner, ...args: unknown[]): unknown => runner.makeCall(name as keyof Calls, args),
  ]),
) as Record<keyof Calls, unknown> as Calls;

export function runShell(slot: Slot, messagePort: MessagePort, bash: WebAssembly.Module): void {
  const runner = new ShellRunner(slot, messagePort, bash);
  messagePort.onmessage = ({ data }: MessageEvent<ToShell>): void => runner.receive(data);
  messagePort.addEventListener('close', () => runner.receive(['end']));
}
