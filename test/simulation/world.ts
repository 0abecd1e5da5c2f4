import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { SeededRandom } from '../../src/kernel/random.ts';
import { type Platform, ROOMY_LIMITS } from '../../src/platform/types.ts';
import { Slot } from '../../src/worker/slot.ts';

export function builtPackage(name: string) {
  const read = (file: string) => readFileSync(`dist/programs/${name}/${file}`);
  return {
    manifest: JSON.parse(read('port.json').toString()),
    assets: { [`${name}.wasm`]: new WebAssembly.Module(read(`${name}.wasm`)) },
  };
}

export interface SimulatedWorker {
  readonly slot: Slot;
  alive: boolean;
  crash(): void;
}

/** Real slots and kernels, whose threads, clocks and messages are all driven from one seed. */
class World {
  workers: SimulatedWorker[] = [];
  /** Sees each message as it is about to arrive. It may crash the worker, or return something else in its place. */
  intercept: (message: unknown, worker: SimulatedWorker, toWorker: boolean) => unknown = (message) => message;
  afterEvent = () => {};
  #now = 0;
  #random = new SeededRandom(0);
  #events: { at: number; run(): void }[] = [];

  reset(seed: number) {
    this.workers = [];
    this.intercept = (message) => message;
    this.#now = 0;
    this.#random = new SeededRandom(seed);
    this.#events = [];
  }

  /** A whole number from zero up to `bound`. */
  below(bound: number) {
    const word = new Uint32Array(1);
    this.#random.fill(new Uint8Array(word.buffer));
    return word[0] % bound;
  }

  after(milliseconds: number, run: () => void) {
    const event = { at: this.#now + milliseconds, run };
    this.#events.splice(this.#events.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
    return () => {
      this.#events = this.#events.filter((other) => other !== event);
    };
  }

  sleep(milliseconds: number) {
    return new Promise<void>((resolve) => this.after(milliseconds, resolve));
  }

  /** Runs events until the promise settles. Running out of them first means that something was left waiting. */
  async run<T>(promise: Promise<T>): Promise<T> {
    let settled = false;
    const settle = () => (settled = true);
    promise.then(settle, settle);
    for (await setImmediate(); !settled; await setImmediate()) {
      const event = this.#events.shift();
      if (!event) throw new Error('a call will never be answered');
      this.#now = Math.max(this.#now, event.at);
      event.run();
      this.afterEvent();
    }
    return promise;
  }

  #loop(alive: () => boolean): Platform['loop'] {
    const after = (milliseconds: number, callback: () => void) => this.after(milliseconds, () => alive() && callback());
    return { after, soon: (callback) => after(0, callback), preciseNow: () => (this.#now += 0.02) };
  }

  /** Messages take a random time, and keep their order. */
  #line(deliver: (message: unknown) => void) {
    let lastArrival = 0;
    return (message: unknown, transfer?: Transferable[]) => {
      const copy = structuredClone(message, { transfer });
      lastArrival = Math.max(lastArrival + 1e-6, this.#now + (this.below(4) === 0 ? this.below(20) : 0));
      this.after(lastArrival - this.#now, () => deliver(copy));
    };
  }

  readonly platform: Platform = {
    loop: this.#loop(() => true),
    // With more, processes would spread over real MessagePorts, which know nothing of this clock.
    cores: 1,
    packages: ['bash', 'coreutils'].map(builtPackage),
    defaultLimits: ROOMY_LIMITS,
    // So few that processes are parked all the time.
    poolBudget: () => ({ instances: 3, retainedBytes: 0 }),
    read: () => Promise.reject(new Error('every asset is in memory')),
    startWorker: (receive, lost) => {
      const crash = () => {
        if (worker.alive) this.after(this.below(10), () => lost('it was made to crash'));
        worker.alive = false;
      };
      const worker = {
        slot: new Slot(
          this.#loop(() => worker.alive),
          true,
        ),
        alive: true,
        crash,
      };
      this.workers.push(worker);
      const line = (toWorker: boolean, deliver: (message: never) => void) =>
        this.#line((sent) => {
          const message = worker.alive && this.intercept(sent, worker, toWorker);
          if (worker.alive) deliver(message as never);
        });
      const answer = line(false, receive);
      const post = line(true, (order) => {
        try {
          worker.slot.obey(order, answer);
        } catch {
          crash();
        }
      });
      return { post, keepAlive: () => {}, terminate: crash };
    },
  };
}

export const world = new World();
