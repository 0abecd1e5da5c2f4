import { type ByteString, NO_BYTES, toByteString } from '../base/bytes.ts';
import { countIn, EAGAIN, ECONNREFUSED, ECONNRESET, type Errno, isErrno } from '../base/errno.ts';
import type { NetworkHost } from '../kernel/sockets/network.ts';
import { type Dialed, Routes } from '../kernel/sockets/routes.ts';
import type { SocketStream } from '../kernel/sockets/stream.ts';
import { WaitQueue } from '../kernel/wait-queue.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import { START_UP_MS } from './repeatable-run.ts';

/** Virtual time waits this much real time for the host's next read or write, since that may never come. */
const GRACE_MS = 1000;
/** A faked fetch takes its next step when every process waits, or after this much work by those that do not. */
const FUEL_PER_FAKE_STEP = 2_000_000;
const SEED_BYTES = 32;

/** Unique in this thread, so a number from before a sandbox's restart names nothing. */
let nextId = 1;

interface HostEnd {
  readonly stream: SocketStream;
  /** The host is serving the gateway, and not making a request of its own. */
  readonly serving: boolean;
  reading: boolean;
  writing: boolean;
  moreToWrite: boolean;
  /** Set while virtual time waits for the host to go on with its request. */
  cancelGrace?: () => void;
  /** For a faked fetch in a deterministic sandbox: the host's steps that wait for their turn, and when it is due. */
  fake?: { readonly steps: (() => void)[]; dueAtFuel?: number };
}

/** The host's ends of a sandbox's connections. */
export class HostSockets implements NetworkHost {
  readonly ends = new Map<number, HostEnd>();
  readonly #portsChanged = new WaitQueue();
  #routes: Routes | undefined;

  constructor(readonly sandbox: HostedSandbox) {}

  get routes(): Routes {
    this.#routes ??= new Routes(this.sandbox.settings.endpoints ?? []);
    return this.#routes;
  }

  get owesBytes(): boolean {
    return [...this.ends.values()].some((end) =>
      end.serving
        ? this.#owesAnswer(end)
        : end.cancelGrace !== undefined && (!end.reading || (end.moreToWrite && !end.writing)),
    );
  }

  /** The requests to a faked fetch that a program is waiting for. */
  get fakes(): HostEnd[] {
    if (!this.sandbox.settings.deterministic?.fakesFetch) return [];
    return [...this.ends.values()].filter(({ serving, stream }) => serving && !stream.peer.closed);
  }

  /** Those whose next step has yet to come. */
  get silentFakes(): HostEnd[] {
    return this.fakes.filter((end) => this.#owesAnswer(end) && !end.fake?.steps.length);
  }

  portOpened(port: number): void {
    const { repeatable } = this.sandbox;
    if (repeatable) repeatable.portOpened = true;
    this.#portsChanged.wakeAll();
    this.sandbox.ask('portOpened', [port], () => {});
  }

  gatewayOpened(stream: SocketStream, dialed?: Dialed): void {
    const id = this.#add(stream, true);
    if (this.sandbox.settings.deterministic?.fakesFetch) (this.ends.get(id) as HostEnd).fake = { steps: [] };
    const seed = dialed ? this.#authoritySeed() : '';
    this.sandbox.ask('serveGateway', [id, seed, dialed], () => this.inTurn(id, () => this.close(id)));
  }

  loadAuthority(done: (certificate: ByteString | Errno) => void): void {
    this.sandbox.ask('loadAuthority', [this.#authoritySeed()], done);
  }

  /** Takes one of the host's steps: at once, unless it is a fake's, whose moment must not depend on when it arrives. */
  inTurn<T>(id: number, step: () => T | Promise<T>): T | Promise<T> {
    const end = this.ends.get(id);
    if (end) this.sandbox.repeatable?.sleeps.acted(end);
    if (!end?.fake || !this.#owesAnswer(end)) return step();
    const { steps } = end.fake;
    return new Promise((resolve) => steps.push(() => resolve(step())));
  }

  /** Takes the fakes' steps that are due. Returns false if one of those has yet to come. */
  letFakesAct(): boolean {
    for (let end = this.#dueFake(); end?.fake; end = this.#dueFake()) {
      const step = end.fake.steps.shift();
      if (!step) return false;
      end.fake.dueAtFuel = undefined;
      step();
    }
    return true;
  }

  letGoOfFakes(): void {
    for (const end of this.ends.values()) {
      const steps = end.fake?.steps ?? [];
      end.fake = undefined;
      for (const step of steps) step();
    }
  }

  /** Gives the new socket's number. */
  dial(port: number): Promise<number | Errno> {
    const { network, timers, clock, deterministic } = this.sandbox.kernel;
    this.sandbox.repeatable?.overlap();
    let patient = deterministic && network.ports.listeners(port).length === 0;
    const giveUp = (): void => {
      patient = false;
      this.#portsChanged.wakeAll();
    };
    const timer = patient ? timers.add(clock.monotonic() + START_UP_MS, giveUp) : undefined;
    return this.sandbox.until(this.#portsChanged, true, () => {
      const stream = network.callFromHost(port);
      if (stream === ECONNREFUSED && patient) return undefined;
      if (patient) timers.cancel(timer);
      return isErrno(stream) ? stream : this.#add(stream, false);
    });
  }

  /** All that has arrived. No bytes means the end. */
  read(id: number): Errno | Promise<Uint8Array | Errno> {
    const end = this.ends.get(id);
    if (!end) return ECONNRESET;
    const { stream } = end;
    return this.sandbox.until(stream.changed, !end.serving, () => {
      const bytes = stream.inbox.length > 0 ? new Uint8Array(stream.inbox.length) : NO_BYTES;
      const read = stream.read(bytes, 0, bytes.length);
      end.reading = read === EAGAIN;
      if (!end.reading) this.#startGrace(end);
      return end.reading ? undefined : isErrno(read) ? read : bytes;
    });
  }

  /** Resolves when all of it is in the socket's buffer. */
  write(id: number, bytes: Uint8Array, more: boolean): Errno | 0 | Promise<Errno | 0> {
    const end = this.ends.get(id);
    if (!end) return ECONNRESET;
    end.moreToWrite = more;
    let done = 0;
    return this.sandbox.until(end.stream.changed, !end.serving, () => {
      let written: number | Errno = 0;
      while (!isErrno(written) && done < bytes.length) {
        written = end.stream.write(bytes, done, bytes.length - done);
        done += countIn(written);
      }
      end.writing = written === EAGAIN;
      if (!end.writing) this.#startGrace(end);
      // A server of the sandbox's might take the end of a request for a hang-up, so only responses have one.
      if (end.serving && !more && !end.writing) end.stream.shutdown(false, true);
      return end.writing ? undefined : isErrno(written) ? written : 0;
    });
  }

  /** Resolves when either end has been closed. */
  closed(id: number): true | Promise<true> {
    const stream = this.ends.get(id)?.stream;
    return !stream || this.sandbox.until(stream.changed, false, () => stream.closed || stream.peer.closed || undefined);
  }

  shutDown(id: number): void {
    this.ends.get(id)?.stream.shutdown(false, true);
  }

  close(id: number): void {
    const end = this.ends.get(id);
    end?.cancelGrace?.();
    end?.stream.close();
    this.ends.delete(id);
    if (end?.serving) this.sandbox.repeatable?.sleeps.ended(end);
  }

  #owesAnswer(end: HostEnd): boolean {
    return !end.stream.peer.closed && !end.reading && !end.writing && !this.sandbox.repeatable?.sleeps.has(end);
  }

  /** Requests are taken before any is answered, since a fake may wait to have them all. */
  #dueFake(): HostEnd | undefined {
    const { hasWork, fuelUsed } = this.sandbox.kernel.runQueue;
    let due: HostEnd | undefined;
    for (const end of this.ends.values()) {
      const { fake, stream } = end;
      if (!fake) continue;
      // The buffers' memory must come back now, and not whenever the host has finished.
      if (stream.peer.closed && stream.inbox.length === 0) stream.close();
      while (!this.#owesAnswer(end) && fake.steps.length > 0) fake.steps.shift()?.();
      if (!this.#owesAnswer(end)) continue;
      fake.dueAtFuel ??= fuelUsed + FUEL_PER_FAKE_STEP;
      if (hasWork && fuelUsed < fake.dueAtFuel) continue;
      if (!due || (due.stream.inbox.length === 0 && stream.inbox.length > 0)) due = end;
    }
    return due;
  }

  /** The secret behind the gateway's keys. It is drawn on first use, and no program can read it. */
  #authoritySeed(): ByteString {
    const { counters, random } = this.sandbox.kernel;
    if (!counters.authoritySeed) {
      const seed = new Uint8Array(SEED_BYTES);
      random.fill(seed);
      counters.authoritySeed = toByteString(seed);
    }
    return counters.authoritySeed;
  }

  #add(stream: SocketStream, serving: boolean): number {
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
}

export const socketCalls = {
  dial: ({ sockets }: HostedSandbox, port: number): Promise<number | Errno> => sockets.dial(port),

  socketRead: ({ sockets }: HostedSandbox, id: number): Uint8Array | Errno | Promise<Uint8Array | Errno> =>
    sockets.inTurn(id, () => sockets.read(id)),

  /** `more` says that the host has not come to the end of its message. */
  socketWrite: (
    { sockets }: HostedSandbox,
    id: number,
    bytes: Uint8Array,
    more: boolean,
  ): Errno | 0 | Promise<Errno | 0> => sockets.inTurn(id, () => sockets.write(id, bytes, more)),

  socketClosed: ({ sockets }: HostedSandbox, id: number): true | Promise<true> => sockets.closed(id),

  socketShutDown: ({ sockets }: HostedSandbox, id: number): void => sockets.shutDown(id),

  socketClose: ({ sockets }: HostedSandbox, id: number): void => sockets.close(id),
};
