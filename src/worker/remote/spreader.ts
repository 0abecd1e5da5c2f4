import { PortedGuest } from '../../abi/ported/guest.ts';
import type { ByteString } from '../../base/bytes.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { maySpread, SpreadTask } from './spread-task.ts';

/** How often a busy sandbox looks for a process to spread. Without the fuel, the engine's compiling would pass for work. */
const LOOK_MS = 5;
const LOOK_FUEL = 400_000;
/** Even with advances, a process that computes for less between two calls would mostly wait for answers. */
const LEAST_MS_PER_CALL = 0.02;
/** With more of the slot's time than this, it would leave too little work at home. */
const MOST_SHARE = 0.75;
/** A process must have run so long before it goes, since it will then probably run as long again. */
const LEAST_MS = 4;
const LEAST_MS_PER_BYTE = 3e-6;
/** After the host has had no idle slot. */
const RETRY_MS = 20;

/** A process as it was at the last look. */
interface Sample {
  readonly cpuMs: number;
  readonly calls: number;
  /** Its processor time when it last came home. */
  readonly returnedAtMs: number;
  /** How long it then stays. That doubles, so that one which keeps coming back costs little. */
  readonly stayMs: number;
}

/** Moves a sandbox's busy processes to idle slots, so that they use more than one core. */
export class Spreader {
  readonly #samples = new WeakMap<Process, Sample>();
  readonly #tasks = new Map<Process, SpreadTask>();
  #looksAt = 0;
  #looksAtFuel = LOOK_FUEL;

  constructor(readonly sandbox: HostedSandbox) {}

  /** For the end of a turn that has left work to do. */
  look(): void {
    const { kernel } = this.sandbox;
    if (kernel.lastSeenTime < this.#looksAt || kernel.runQueue.fuelUsed < this.#looksAtFuel) return;
    this.#looksAtFuel = kernel.runQueue.fuelUsed + LOOK_FUEL;
    this.#looksAt = kernel.lastSeenTime + LOOK_MS;
    for (const task of this.#tasks.values()) if (task.hasIdled()) task.recall();
    const busy = [...kernel.processes.values()].flatMap((process) => this.#workOf(process) ?? []);
    let totalMs = busy.reduce((total, { ms }) => total + ms, 0);
    for (const { guest, ms, isCalm } of busy.sort((a, b) => b.ms - a.ms)) {
      if (this.#tasks.size + 1 >= kernel.processors) return;
      if (!isCalm || ms > MOST_SHARE * totalMs || !maySpread(this.sandbox, guest)) continue;
      totalMs -= ms;
      this.#spread(guest);
    }
  }

  /** What a process has done at home since the last look. */
  #workOf(process: Process): { guest: PortedGuest; ms: number; isCalm: boolean } | undefined {
    const { task: guest, cpuMs, memoryBytes } = process;
    if (!(guest instanceof PortedGuest) || this.#tasks.has(process)) return undefined;
    const before = this.#samples.get(process) ?? { cpuMs: 0, calls: 0, returnedAtMs: 0, stayMs: LEAST_MS };
    const [ms, calls] = [cpuMs - before.cpuMs, Math.abs(guest.callsMade - before.calls)];
    this.#samples.set(process, { ...before, cpuMs, calls: guest.callsMade });
    const isSettled = cpuMs - before.returnedAtMs >= before.stayMs + LEAST_MS_PER_BYTE * memoryBytes;
    const isCalm = isSettled && ms > LEAST_MS_PER_CALL * calls && guest.constructor === PortedGuest;
    return ms > 0 ? { guest, ms, isCalm } : undefined;
  }

  #spread(guest: PortedGuest): void {
    const { sandbox } = this;
    const { process } = guest;
    const { port1, port2 } = new MessageChannel();
    const { stayMs } = this.#samples.get(process) as Sample;
    const task = new SpreadTask(sandbox, guest, port1, () => {
      const { cpuMs } = process;
      this.#tasks.delete(process);
      if (process.task === task)
        this.#samples.set(process, { cpuMs, calls: 0, returnedAtMs: cpuMs, stayMs: 2 * stayMs });
    });
    this.#tasks.set(process, task);
    const { program } = process.executable as { program: ByteString };
    sandbox.outbox.move(port2);
    sandbox.ask('lendSlot', [port2, program], (wasLent) => {
      if (wasLent === true) return;
      this.#looksAt = sandbox.kernel.lastSeenTime + RETRY_MS;
      task.dispose();
    });
  }
}
