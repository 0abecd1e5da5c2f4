import { RLIMIT_CPU, SIGKILL, SIGXCPU } from '../../base/constants.ts';
import type { Kernel } from '../kernel.ts';
import { seededFraction } from '../random.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { Process, RATION } from './process.ts';

/** A process gives way after this many rations. Only fuel decides, never time, so that a run can be repeated. */
const RATIONS_PER_TURN = 16;
const FUEL_PER_SWITCH = 50;
/** A seeded turn has between these powers of two of fuel: from less than lies between two system calls, to a plain turn. */
const SHORTEST_SEEDED_TURN = 4;
const LONGEST_SEEDED_TURN = 17;
/** Some tens of milliseconds, so that a loop which polls cannot starve what it waits for. */
const HOLD_FUEL = 8_000_000;

/** Runs a sandbox's processes in turn. With a seed other than zero, that chooses who is next and for how long. */
export class RunQueue {
  /** The process whose turn it is comes first. */
  readonly #queue: Process[] = [];
  /** Until so much fuel has been used, each of these runs only if nothing else can. */
  readonly #held = new Map<Process, { readonly untilFuel: number; readonly rank: number }>();
  #rationsThisTurn = 0;
  #seededFuelLeft = Infinity;
  #lastRun: Process | undefined;
  /** All the fuel that has been burnt. */
  fuelUsed = 0;
  /** The part of it that system calls were charged. */
  fuelCharged = 0;
  bytesRead = 0;

  constructor(
    readonly kernel: Kernel,
    readonly seed: number,
  ) {}

  get hasWork(): boolean {
    return this.#queue.length > 0;
  }

  get running(): Process | undefined {
    return this.#lastRun;
  }

  add(process: Process): void {
    if (process.queued) return;
    process.queued = true;
    this.#queue.push(process);
    this.kernel.host.workArrived();
  }

  endTurn(): void {
    this.#rationsThisTurn = RATIONS_PER_TURN;
  }

  /** Lets all the others run first. */
  holdBack(process: Process, rank: number): void {
    if (this.#queue.length < 2 || !process.queued) return;
    this.#held.set(process, { untilFuel: this.fuelUsed + HOLD_FUEL, rank });
    if (process !== this.#lastRun) return;
    // A program is suspended once its ration is spent.
    process.charge(RATION);
    this.endTurn();
  }

  /** Runs one process for at most one ration. */
  step(): void {
    const { kernel } = this;
    const isNewTurn = !this.#lastRun;
    const process = this.#lastRun ?? this.#beginTurn();
    if (process.runnable && process.task) {
      if (process.threads.length > 1 && (process.sleeping || (isNewTurn && !process.call?.exclusive)))
        this.#nextThread(process);
      const { thread } = process;
      const given = Math.max(0, Math.min(process.ration, this.#seededFuelLeft));
      const used = given - process.task.run(given);
      process.ration -= used;
      this.#seededFuelLeft -= used;
      // What has been loaded before must not show, so the process keeps its turn and goes on as if it had not waited.
      if (kernel.paused && thread.sleeping) {
        process.debt = process.debtBeforeCall;
        return;
      }
      process.ration -= process.debt;
      this.fuelCharged += process.debt;
      this.#seededFuelLeft -= process.debt;
      process.debt = process.debtBeforeCall = 0;
      const before = kernel.lastSeenTime;
      if (process.ration <= 0 || process.exited) this.#settleRation(process);
      const spentMs = kernel.readClock() - before;
      process.cpuMs += spentMs;
      thread.cpuMs += spentMs;
    }
    if (process.runnable && this.#rationsThisTurn < RATIONS_PER_TURN && this.#seededFuelLeft > 0) return;
    this.#queue.shift();
    this.#lastRun = undefined;
    process.queued = false;
    if (process.runnable) this.add(process);
    else if (this.seed !== 0) this.#held.delete(process);
  }

  /** Counts work that a process has done in another worker, and the calls that were made for it. */
  account(process: Process, fuel: number, milliseconds: number): void {
    process.cpuMs += milliseconds;
    process.thread.cpuMs += milliseconds;
    const burnt = fuel + process.debt;
    process.debt = process.debtBeforeCall = 0;
    this.#burn(process, burnt);
  }

  save(): Fields {
    const turn = { rations: this.#rationsThisTurn, seededFuelLeft: this.#seededFuelLeft };
    const held = [...this.#held].map(([process, { untilFuel, rank }]) => ({
      process,
      rank,
      fuel: Math.max(0, untilFuel - this.fuelUsed),
    }));
    return { queue: this.#queue, turn: this.#lastRun && turn, held };
  }

  revive(saved: Saved): void {
    const turn = saved.recordIfAny('turn');
    for (const process of saved.objects('queue', Process)) this.add(process);
    for (const hold of this.seed === 0 ? [] : saved.records('held')) {
      const process = hold.object('process', Process);
      const untilFuel = this.fuelUsed + hold.number('fuel', 0, HOLD_FUEL);
      if (process.queued) this.#held.set(process, { untilFuel, rank: hold.number('rank') });
    }
    if (!turn) return;
    this.#lastRun = this.#queue.at(0);
    this.#rationsThisTurn = turn.int('rations');
    if (this.seed !== 0) this.#seededFuelLeft = Math.min(turn.number('seededFuelLeft'), 1 << LONGEST_SEEDED_TURN);
  }

  #beginTurn(): Process {
    const queue = this.#queue;
    this.#rationsThisTurn = 0;
    if (this.seed !== 0) {
      const chosen = this.#choose();
      this.#held.delete(chosen);
      queue.unshift(...queue.splice(queue.indexOf(chosen), 1));
      const least =
        1 << (SHORTEST_SEEDED_TURN + Math.floor(this.#draw() * (LONGEST_SEEDED_TURN - SHORTEST_SEEDED_TURN)));
      this.#seededFuelLeft = least + Math.floor(this.#draw() * least);
    }
    this.#lastRun = queue[0];
    return queue[0];
  }

  /** Among equal ranks the last to stall goes on, so that the first stays stalled. */
  #choose(): Process {
    const free = this.#queue.filter((process) => (this.#held.get(process)?.untilFuel ?? 0) <= this.fuelUsed);
    if (free.length > 0) return free[Math.floor(this.#draw() * free.length)];
    return [...this.#held].reduce((best, next) => (next[1].rank >= best[1].rank ? next : best))[0];
  }

  #draw(): number {
    return seededFraction(this.seed, this.kernel.counters.scheduleDraws++);
  }

  /** A process's threads share its turns. One runs until it sleeps or the turn ends. */
  #nextThread(process: Process): void {
    const { threads } = process;
    let at = this.seed === 0 ? threads.indexOf(process.thread) + 1 : Math.floor(this.#draw() * threads.length);
    while (threads[at % threads.length].sleeping) at++;
    process.switchTo(threads[at % threads.length]);
    process.ration -= FUEL_PER_SWITCH;
  }

  #settleRation(process: Process): void {
    const burnt = RATION - process.ration;
    process.ration = RATION;
    this.#rationsThisTurn++;
    this.fuelUsed += burnt;
    this.kernel.clock.burn(burnt);
    this.#burn(process, burnt);
  }

  #burn(process: Process, fuel: number): void {
    process.job?.burn(fuel);
    const { soft, hard } = process.limits[RLIMIT_CPU];
    if (process.cpuMs < soft * 1000) return;
    process.limits = process.limits.with(RLIMIT_CPU, { soft: Math.min(hard, soft + 1), hard });
    process.signal(process.cpuMs < hard * 1000 ? SIGXCPU : SIGKILL);
  }
}
