import { NO_BYTES } from '../base/bytes.ts';
import { EAGAIN, ECONNREFUSED, ECONNRESET, type Errno } from '../base/errno.ts';
import type { NetworkHost } from '../kernel/sockets/network.ts';
import type { Stream } from '../kernel/sockets/stream.ts';
import { type Sleeper, WaitQueue } from '../kernel/wait-queue.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** A deterministic sandbox has stood still since its last result, so a server gets this much virtual time to listen. */
const START_UP_MS = 10_000;
/** Virtual time waits this much real time for the host's next read or write, since that may never come. */
const GRACE_MS = 1000;

/** Unique in this thread, so a number from before a sandbox's restart names nothing. */
let nextId = 1;

interface HostEnd {
  readonly stream: Stream;
  /** The host is serving the gateway, and not making a request of its own. */
  readonly serving: boolean;
  reading: boolean;
  writing: boolean;
  moreToWrite: boolean;
  /** Set while virtual time waits for the host to go on with its request. */
  cancelGrace?: () => void;
}

/** The host's ends of a sandbox's connections. */
export class HostSockets implements NetworkHost {
  readonly ends = new Map<number, HostEnd>();
  readonly #portsChanged = new WaitQueue();

  constructor(readonly sandbox: HostedSandbox) {}

  get owesBytes(): boolean {
    return [...this.ends.values()].some(({ stream, serving, reading, writing, moreToWrite, cancelGrace }) =>
      serving
        ? !stream.peer.closed && !reading && !writing
        : cancelGrace !== undefined && (!reading || (moreToWrite && !writing)),
    );
  }

  portOpened(port: number): void {
    this.#portsChanged.wakeAll();
    this.sandbox.ask('portOpened', [port], () => {});
  }

  gatewayOpened(stream: Stream): void {
    const id = this.#add(stream, true);
    this.sandbox.ask('serveGateway', [id], () => this.close(id));
  }

  /** Gives the new socket's number. */
  dial(port: number): Promise<number | Errno> {
    const { network, timers, clock, deterministic } = this.sandbox.kernel;
    let patient = deterministic && network.ports.listeners(port).length === 0;
    const giveUp = (): void => {
      patient = false;
      this.#portsChanged.wakeAll();
    };
    const timer = patient ? timers.add(clock.monotonic() + START_UP_MS, giveUp) : undefined;
    return this.#until(this.#portsChanged, true, () => {
      const stream = network.callFromHost(port);
      if (stream === ECONNREFUSED && patient) return undefined;
      if (patient) timers.cancel(timer);
      return typeof stream === 'number' ? stream : this.#add(stream, false);
    });
  }

  /** All that has arrived. No bytes means the end. */
  read(id: number): Errno | Promise<Uint8Array | Errno> {
    const end = this.ends.get(id);
    if (!end) return ECONNRESET;
    const { stream } = end;
    return this.#until(stream.changed, !end.serving, () => {
      const bytes = stream.inbox.length > 0 ? new Uint8Array(stream.inbox.length) : NO_BYTES;
      const read = stream.read(bytes, 0, bytes.length);
      end.reading = read === EAGAIN;
      if (!end.reading) this.#startGrace(end);
      return end.reading ? undefined : read < 0 ? read : bytes;
    });
  }

  /** Resolves when all of it is in the socket's buffer. */
  write(id: number, bytes: Uint8Array, more: boolean): Errno | Promise<Errno> {
    const end = this.ends.get(id);
    if (!end) return ECONNRESET;
    end.moreToWrite = more;
    let done = 0;
    return this.#until(end.stream.changed, !end.serving, () => {
      let written = 0;
      while (written >= 0 && done < bytes.length) {
        written = end.stream.write(bytes, done, bytes.length - done);
        done += Math.max(0, written);
      }
      end.writing = written === EAGAIN;
      if (!end.writing) this.#startGrace(end);
      // A server of the sandbox's might take the end of a request for a hang-up, so only responses have one.
      if (end.serving && !more && !end.writing) end.stream.shutdown(false, true);
      return end.writing ? undefined : Math.min(0, written);
    });
  }

  /** Resolves when either end has been closed. */
  closed(id: number): true | Promise<true> {
    const stream = this.ends.get(id)?.stream;
    return !stream || this.#until(stream.changed, false, () => stream.closed || stream.peer.closed || undefined);
  }

  close(id: number): void {
    const end = this.ends.get(id);
    end?.cancelGrace?.();
    end?.stream.close();
    this.ends.delete(id);
  }

  #add(stream: Stream, serving: boolean): number {
    const end = { stream, serving, reading: false, writing: false, moreToWrite: true };
    this.ends.set(nextId, end);
    this.#startGrace(end);
    return nextId++;
  }

  #startGrace(end: HostEnd): void {
    const { sandbox } = this;
    if (end.serving || end.stream.closed || !sandbox.kernel.deterministic) return;
    const expire = (): void => {
      end.cancelGrace = undefined;
      sandbox.turn();
    };
    end.cancelGrace?.();
    end.cancelGrace = sandbox.slot.loop.after(GRACE_MS, expire, true);
  }

  /** Tries again after each wake-up, outside any system call, until there is an answer. */
  #until<T>(queue: WaitQueue, awaited: boolean, attempt: () => T | undefined): Promise<T> {
    const { sandbox } = this;
    sandbox.awaited += Number(awaited);
    return new Promise((resolve) => {
      const sleeper: Sleeper = { wake: () => sandbox.defer(retry) };
      const retry = (): void => {
        const answer = attempt();
        if (answer === undefined) queue.add(sleeper);
        else {
          sandbox.awaited -= Number(awaited);
          resolve(answer);
        }
      };
      retry();
    });
  }
}

export const socketCalls = {
  dial: ({ sockets }: HostedSandbox, port: number): Promise<number | Errno> => sockets.dial(port),

  socketRead: ({ sockets }: HostedSandbox, id: number): Errno | Promise<Uint8Array | Errno> => sockets.read(id),

  /** `more` says that the host has not come to the end of its message. */
  socketWrite: ({ sockets }: HostedSandbox, id: number, bytes: Uint8Array, more: boolean): Errno | Promise<Errno> =>
    sockets.write(id, bytes, more),

  socketClosed: ({ sockets }: HostedSandbox, id: number): true | Promise<true> => sockets.closed(id),

  socketClose: ({ sockets }: HostedSandbox, id: number): void => sockets.close(id),
};
