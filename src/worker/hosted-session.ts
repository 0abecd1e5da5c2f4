import { type ByteString, fromByteString, toByteString } from '../base/bytes.ts';
import { AT_FDCWD, LAST_SIGNAL, SIGKILL } from '../base/constants.ts';
import { BLOCKED, type Errno, isErrno } from '../base/errno.ts';
import { directoryAt } from '../kernel/calls/paths.ts';
import { OpenFile } from '../kernel/files/open-file.ts';
import { dropQuestion } from '../kernel/process/consent.ts';
import type { ScriptSource } from '../kernel/process/job.ts';
import { Process } from '../kernel/process/process.ts';
import type { Fields, Saved } from '../kernel/state/saved.ts';
import type { Timer } from '../kernel/timers.ts';
import { WaitQueue } from '../kernel/wait-queue.ts';
import { OUTPUT_WINDOW, type OutputFd, type SessionScript, STDERR, STDOUT } from '../protocol/slot.ts';
import { HostedJob } from './hosted-job.ts';

/** SESSION_INTERRUPT in bash's patch. */
export const INTERRUPT_SIGNAL = LAST_SIGNAL;
const INTERRUPT_AGAIN_MS = 20;
/** A shell that has not returned to its loop after so many interrupts is killed. */
const MAX_INTERRUPTS = 50;

interface NextScript {
  /** As bash's patch takes it. */
  readonly text: ByteString;
  readonly cwd: ByteString | undefined;
  readonly stdin: OpenFile;
  /** Its input was given, and so replaces even one that a script chose. */
  readonly hasOwnInput: boolean;
}

export const textOf = ({ text, cwd, keepShell, env }: Omit<SessionScript, 'stdin'>): ByteString =>
  [text, cwd ?? '', keepShell ? 'keep' : '', ...env, ''].join('\0');

/** A bash that asks the kernel for one script after another. */
export class HostedSession extends HostedJob implements ScriptSource {
  readonly #arrived = new WaitQueue();
  /** From when the host sends a script until the shell takes it. */
  #next: NextScript | undefined;
  #running = false;
  /** The standard input that the shell was last given. If it has another by now, a script chose that. */
  #stdin: OpenFile | undefined;
  /** The processes from before the script, which stopping it leaves alone. */
  #earlier = new Set<Process>();
  #interrupting: Timer | undefined;
  /** In a copy, a script that began before it. Nobody hears its result, and the host's next one waits here. */
  #inherited: { waiting?: SessionScript } | undefined;
  /** What has been written since the last script. It goes to the next, as on a terminal. */
  #unclaimed: Record<OutputFd, ByteString> = { [STDOUT]: '', [STDERR]: '' };
  /** Where its last script left it. Absent until it has started. */
  cwd: ByteString | undefined;

  get isRunning(): boolean {
    return this.#running;
  }

  /** A script that waits behind an inherited one is not saved. */
  get holdsScriptBack(): boolean {
    return this.#inherited?.waiting !== undefined;
  }

  override start(): void {
    this.job.scripts = this;
    super.start();
    this.#stdin = this.leader.descriptors.get(0);
  }

  override save(): Fields {
    const earlier = [...this.#earlier].filter(({ exited }) => !exited);
    const keepsStdin = this.leader.descriptors.get(0) === this.#stdin;
    const script = { next: this.#next, running: this.#running, interrupting: this.#interrupting !== undefined };
    return {
      ...super.save(),
      ...script,
      earlier,
      keepsStdin,
      cwd: this.cwd,
      stdout: this.#unclaimed[STDOUT],
      stderr: this.#unclaimed[STDERR],
      waiting: this.#arrived.save(),
      inherited: this.#inherited !== undefined,
    };
  }

  override revive(saved: Saved): void {
    const next = saved.recordIfAny('next');
    super.revive(saved);
    this.job.scripts = this;
    this.cwd = saved.textIfAny('cwd');
    this.#unclaimed = { [STDOUT]: saved.textIfAny('stdout') ?? '', [STDERR]: saved.textIfAny('stderr') ?? '' };
    this.#running = saved.flag('running');
    this.#earlier = new Set(saved.objects('earlier', Process));
    this.#arrived.revive(saved, 'waiting');
    this.#next = next && {
      text: next.text('text'),
      cwd: next.textIfAny('cwd'),
      stdin: next.object('stdin', OpenFile).retain(),
      hasOwnInput: next.flag('hasOwnInput'),
    };
    if (saved.flag('inherited')) this.#inherited = {};
    saved.later('linked', () => {
      if (saved.flag('keepsStdin')) this.#stdin = this.leader.descriptors.get(0);
    });
    if (saved.flag('interrupting')) saved.later('running', () => this.interrupt());
  }

  override copied(saved: Saved): void {
    super.copied(saved);
    for (const [stream, output] of this.outputs) output.setCredit(OUTPUT_WINDOW - this.#unclaimed[stream].length);
    if (this.#running || this.#next) this.#inherited = {};
    this.awaited = this.cwd === undefined;
  }

  run(script: SessionScript): void {
    const { limits } = this.sandbox.settings;
    this.allowOutput(limits.outputBytes, Infinity);
    this.awaited = true;
    for (const stream of [STDOUT, STDERR] as const) {
      const text = this.#unclaimed[stream];
      if (text) super.passOn(stream, fromByteString(text), 0, text.length);
      this.#unclaimed[stream] = '';
    }
    if (this.#inherited) {
      this.#inherited.waiting = script;
      return;
    }
    this.timeout.begin(script.timeoutMs);
    const stdin = this.openInput(script.stdin).retain();
    this.#next = { text: textOf(script), cwd: script.cwd, stdin, hasOwnInput: script.stdin instanceof Uint8Array };
    this.#earlier = new Set(this.job.processes);
    this.job.fuelLeft = limits.fuel;
    this.#arrived.wakeAll();
  }

  nextScript(room: number): ByteString | Errno {
    const { leader } = this;
    if (!this.#next) return leader.block(this.#arrived);
    const { text, cwd, stdin, hasOwnInput } = this.#next;
    const directory = cwd === undefined ? leader.cwd : directoryAt(leader, AT_FDCWD, cwd, 0);
    if (directory === BLOCKED) return directory;
    if (isErrno(directory)) {
      this.#skip(directory);
      return this.nextScript(room);
    }
    if (text.length > room) return text;
    if (hasOwnInput || leader.descriptors.get(0) === this.#stdin) {
      this.#stdin = stdin;
      leader.descriptors.put(0, stdin, false);
    }
    stdin.release();
    this.#next = undefined;
    this.#running = true;
    return text;
  }

  scriptDone(status: number, cwd: ByteString): void {
    this.#running = false;
    this.cwd = cwd;
    if (this.#finishScript()) this.acknowledge('scriptDone', status, cwd);
  }

  /** Ends the script and all that it started. The shell lives on. */
  interrupt(attempt = 0): void {
    const { kernel } = this.sandbox;
    // Whoever stops a script that waits behind an inherited one hears when that one has been stopped.
    if (this.#inherited?.waiting) this.#inherited = undefined;
    if (this.#next) this.#skip(0);
    if (!this.#running || (attempt === 0 && this.#interrupting)) return;
    // A shell that waits to `exec` a program handles no signal.
    if (attempt === MAX_INTERRUPTS || dropQuestion(this.leader)) {
      this.stop();
      return;
    }
    this.#interrupting = kernel.timers.add(kernel.clock.monotonic() + INTERRUPT_AGAIN_MS, () =>
      this.interrupt(attempt + 1),
    );
    this.job.fuelLeft = Infinity;
    this.leader.signal(INTERRUPT_SIGNAL);
    this.#killScript();
  }

  override leaderExited(status: number): void {
    this.#running = false;
    this.#next?.stdin.release();
    this.#next = undefined;
    this.sandbox.kernel.timers.cancel(this.#interrupting);
    super.leaderExited(status);
    // Background jobs live on, but nobody is left to read what they write.
    this.closeOutputs();
  }

  protected override stopForLimit(): void {
    if (this.#running) this.interrupt();
    else for (const process of [...this.job.processes]) if (process !== this.leader) process.signal(SIGKILL);
  }

  /** What the shell says of an interrupted script, such as "Killed", is not that script's output. */
  protected override receive(stream: OutputFd, source: Uint8Array, at: number, count: number): void {
    if (!this.#interrupting || this.sandbox.kernel.runQueue.running !== this.leader)
      super.receive(stream, source, at, count);
  }

  protected override passOn(stream: OutputFd, source: Uint8Array, at: number, count: number): void {
    if (this.isAwaited && this.cwd !== undefined) super.passOn(stream, source, at, count);
    else this.#unclaimed[stream] += toByteString(source.subarray(at, at + count));
  }

  #killScript(): void {
    const descendsFromEarlier = ({ parent }: Process): boolean =>
      parent !== undefined && parent !== this.leader && (this.#earlier.has(parent) || descendsFromEarlier(parent));
    const started = [...this.job.processes].filter(
      (process) => !this.#earlier.has(process) && !descendsFromEarlier(process),
    );
    for (const process of started) process.signal(SIGKILL);
  }

  #skip(errno: Errno | 0): void {
    this.#next?.stdin.release();
    this.#next = undefined;
    if (this.#finishScript()) this.acknowledge('scriptSkipped', errno);
  }

  /** Returns whether the host waits for that. */
  #finishScript(): boolean {
    const inherited = this.#inherited;
    this.#inherited = undefined;
    this.timeout.end();
    if (this.#interrupting) this.#killScript();
    this.sandbox.kernel.timers.cancel(this.#interrupting);
    this.#interrupting = undefined;
    this.input?.end();
    // What background jobs write between commands is kept, up to one window.
    this.allowOutput(Infinity, OUTPUT_WINDOW);
    this.job.fuelLeft = this.sandbox.settings.limits.fuel;
    this.awaited = false;
    if (inherited?.waiting) this.run(inherited.waiting);
    return !inherited;
  }
}
