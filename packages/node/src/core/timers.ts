import { requireFunction } from './errors.ts';
import { runTask } from './tasks.ts';

const CLOCK_MONOTONIC = 1;
const MAX_DELAY = 2 ** 31 - 1;
const timespec = new Uint32Array(4);

export function readClock(clock: number = CLOCK_MONOTONIC): [seconds: number, nanoseconds: number] {
  native.sys.clock_gettime(clock, timespec);
  return [timespec[0], timespec[2]];
}

/** In milliseconds. */
export function now(): number {
  const [seconds, nanoseconds] = readClock();
  return seconds * 1e3 + nanoseconds / 1e6;
}

export const startedAt: number = now();

/** The soonest first. */
const timers: Timeout[] = [];
const byId = new Map<number, Timeout>();
let immediates: Immediate[] = [];
let lastId = 0;
/** How many timers and immediates keep the process alive. */
let holding = 0;

class Scheduled {
  #referenced = true;
  #pending = false;

  protected get pending(): boolean {
    return this.#pending;
  }

  protected change(pending: boolean, referenced: boolean = this.#referenced): this {
    holding += Number(pending && referenced) - Number(this.#pending && this.#referenced);
    this.#pending = pending;
    this.#referenced = referenced;
    return this;
  }

  ref(): this {
    return this.change(this.#pending, true);
  }

  unref(): this {
    return this.change(this.#pending, false);
  }

  hasRef(): boolean {
    return this.#referenced;
  }
}

/** Where a timer that is due at this time, and was started in this turn, belongs. */
function placeOf(due: number, turn: number): number {
  let low = 0;
  for (let high = timers.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((timers[middle].due - due || timers[middle].turn - turn) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Timeout extends Scheduled {
  due = 0;
  turn = 0;
  readonly #id = ++lastId;
  readonly #delay: number;
  readonly #repeats: boolean;
  #action: (() => void) | undefined;

  constructor(callback: Callback, delay: unknown, args: unknown[], repeats: boolean) {
    super();
    requireFunction(callback);
    this.#action = (): unknown => callback.apply(this, args);
    this.#delay = Number(delay) >= 1 && Number(delay) <= MAX_DELAY ? Math.trunc(Number(delay)) : 1;
    this.#repeats = repeats;
    this.refresh();
  }

  refresh(): this {
    if (!this.#action) return this;
    this.#unlist();
    this.due = now() + this.#delay;
    this.turn = ++lastId;
    timers.splice(placeOf(this.due, this.turn), 0, this);
    return this.change(true);
  }

  close(): this {
    this.#unlist();
    this.#action = undefined;
    byId.delete(this.#id);
    return this;
  }

  fire(): void {
    if (this.#repeats) this.refresh();
    else {
      this.#unlist();
      byId.delete(this.#id);
    }
    runTask(this.#action as () => void);
  }

  [Symbol.toPrimitive](): number {
    if (this.pending) byId.set(this.#id, this);
    return this.#id;
  }

  #unlist(): void {
    if (this.pending) timers.splice(placeOf(this.due, this.turn), 1);
    this.change(false);
  }
}

class Immediate extends Scheduled {
  readonly #action: () => void;

  constructor(callback: Callback, args: unknown[]) {
    super();
    requireFunction(callback);
    this.#action = (): unknown => callback.apply(this, args);
    immediates.push(this.change(true));
  }

  close(): void {
    this.change(false);
  }

  fire(): void {
    if (!this.pending) return;
    this.close();
    runTask(this.#action);
  }
}

function clear(timer: unknown): void {
  if (timer instanceof Timeout || timer instanceof Immediate) timer.close();
  else if (typeof timer === 'number' || typeof timer === 'string') byId.get(Number(timer))?.close();
}

export const timerFunctions = {
  setTimeout: (callback: Callback, delay?: unknown, ...args: unknown[]): Timeout =>
    new Timeout(callback, delay, args, false),
  setInterval: (callback: Callback, delay?: unknown, ...args: unknown[]): Timeout =>
    new Timeout(callback, delay, args, true),
  setImmediate: (callback: Callback, ...args: unknown[]): Immediate => new Immediate(callback, args),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

for (const name of ['setTimeout', 'setImmediate'] as const) {
  Object.defineProperty(timerFunctions[name], Symbol.for('nodejs.util.promisify.custom'), {
    get: (): unknown => require('node:timers/promises')[name],
  });
}

export function timersHold(): boolean {
  return holding > 0;
}

/** Milliseconds until something is due, or -1. */
export function timeToWait(): number {
  if (immediates.length > 0) return 0;
  return timers.length > 0 ? Math.max(0, Math.ceil(timers[0].due - now())) : -1;
}

export function runTimers(): void {
  for (const time = now(); timers.length > 0 && timers[0].due <= time; ) timers[0].fire();
}

export function runImmediates(): void {
  const batch = immediates;
  immediates = [];
  for (const immediate of batch) immediate.fire();
}
