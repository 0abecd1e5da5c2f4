import { CallQueue } from '../base/call-queue.ts';
import * as is from '../base/checks.ts';
import { disposedError, type ExecResult, invalid, SandboxError } from '../base/errors.ts';
import { INTRODUCTION, type Introduction } from '../base/introduction.ts';
import { STAND_STILL } from '../base/stand-still.ts';
import { type ChangeListener, followChanges } from '../host/change-feed.ts';
import type { MountChange } from '../host/mounts/review.ts';
import type { Connection } from '../host/network/connection.ts';
import type { PortListener } from '../host/network/host-network.ts';
import { fetchFromPort } from '../host/network/port-fetch.ts';
import { connect, type WebSocketConnection, type WebSocketOptions } from '../host/network/websocket.ts';
import { type SnapshotOptions, takeSnapshot } from '../host/snapshots.ts';
import { Preview, type PreviewOptions } from '../preview/preview.ts';
import { type Blueprint, blueprintOf } from './blueprint.ts';
import { Changes, type PathsOption } from './changes.ts';
import { type Checkpoint, Checkpoints, type SinceOption } from './checkpoint.ts';
import type { Clock } from './clock.ts';
import { BASH_PROGRAM, Context, type PlaceOptions, placeRules } from './context.ts';
import type { Coverage } from './coverage.ts';
import { introduce } from './describe.ts';
import { addFault, type FaultOptions } from './faults.ts';
import { SandboxFiles } from './files/files.ts';
import { connectFork, type ForkOptions, forkBlueprint } from './fork.ts';
import { connectNew } from './opening.ts';
import { checkSandboxOptions, type SandboxOptions } from './options.ts';
import { type ProcessInfo, processInfo } from './processes.ts';
import { Attachments } from './run/attachments.ts';
import { runScript } from './run/exec.ts';
import { Execution, type SpawnOptions } from './run/execution.ts';
import { type ExecOptions, execRules, ScriptCall, scriptWithArguments } from './run/script-call.ts';
import type { Session } from './run/session.ts';
import type { AttachShellOptions, Shell, ShellOptions } from './run/shell.ts';
import { coreOf } from './runtime.ts';

/** A small Linux machine in memory, with real bash and GNU tools. */
export class Sandbox {
  readonly fs: SandboxFiles;
  /** Only a deterministic sandbox's can be used. */
  readonly clock: Clock;
  readonly #blueprint: Blueprint;
  readonly #context: Context;
  readonly #queue: CallQueue;
  readonly #checkpoints: Checkpoints;
  readonly #attachments: Attachments;
  readonly #changes: Changes;
  /** Absent once it has been disposed. */
  #onDispose: (() => void)[] | undefined = [];

  static async create(given: SandboxOptions = {}): Promise<Sandbox> {
    checkSandboxOptions(given);
    const core = coreOf(given.runtime);
    // The worker starts, and bash loads, while all else is made. If bash cannot, the call that needs it will say why.
    core.pool.choose();
    const blueprint = blueprintOf(core, given);
    blueprint.programs.compile(BASH_PROGRAM).catch(() => {});
    return Sandbox.#open(blueprint, (context, attachments) => connectNew(context, attachments, blueprint, given));
  }

  /** `connect` must join the context to a kernel. */
  static async #open(
    blueprint: Blueprint,
    connect: (context: Context, attachments: Attachments) => Promise<void>,
  ): Promise<Sandbox> {
    const { core, options, policy, programs } = blueprint;
    const context = new Context(options, policy);
    const sandbox = new Sandbox(blueprint, context);
    try {
      await connect(context, sandbox.#attachments);
      if (programs.image.standIns.length > 0) await context.link.request('placeStandIns', []);
      if (core.disposed) throw disposedError();
    } catch (error) {
      await sandbox.dispose().catch(() => {});
      // The Runtime may have disposed of it before it had a kernel.
      await context.close().catch(() => {});
      throw error;
    }
    return sandbox;
  }

  private constructor(blueprint: Blueprint, context: Context) {
    const { core, options } = blueprint;
    this.#blueprint = blueprint;
    this.#context = context;
    this.#queue = new CallQueue(options.concurrency ?? 1);
    this.#checkpoints = new Checkpoints(context, this.#queue);
    this.#attachments = new Attachments(context);
    const { runtime, programs } = options;
    this.#changes = new Changes(context, this.#checkpoints, (scratch) =>
      Sandbox.create({ runtime, programs, ...scratch }),
    );
    this.fs = new SandboxFiles(context);
    this.clock = context.clock;
    core.sandboxes.add(this);
    const release = core.pool.platform.holdRequest?.();
    if (release) this.onDispose(release);
    context.abandon = (): void => void this.dispose().catch(() => {});
  }

  /** How many `exec` calls are running, and how many are waiting their turn. */
  get calls(): { running: number; queued: number } {
    return { running: this.#queue.running, queued: this.#queue.waiting };
  }

  /** Runs a script as `bash -c` does, in a fresh shell. A non-zero exit is a result, not an error. */
  exec(script: string, options: ExecOptions & { encoding: 'bytes' }): Promise<ExecResult<Uint8Array>>;
  exec(script: string, options?: ExecOptions): Promise<ExecResult>;
  exec(script: string, options: ExecOptions = {}): Promise<ExecResult<string | Uint8Array>> {
    try {
      this.#checkAlive();
      is.checkOptions('exec', options, execRules);
      const whole = scriptWithArguments(script, options.args);
      const call = new ScriptCall(this.#context, { ...options });
      return this.#queue.run(options.signal, () => call.whenReady(() => runScript(call, whole)));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Starts a program with no shell, outside the queue. */
  spawn(command: string, args: readonly string[] = [], options: SpawnOptions = {}): Promise<Execution> {
    return Execution.start(this.#context, command, args, options);
  }

  /** The session of that name. It is started, with `options`, if there is none, or its end has been reported. */
  async session(name: string, options: PlaceOptions = {}): Promise<Session> {
    this.#checkAlive();
    is.check("a session's name", name, is.name);
    is.checkOptions('session', options, placeRules);
    return this.#attachments.session(name, options);
  }

  /** Starts interactive bash on a terminal. */
  async startShell(options: ShellOptions = {}): Promise<Shell> {
    this.#checkAlive();
    return this.#attachments.startShell(options);
  }

  /** Joins a terminal to the interactive shell from before a live fork, a restore or a resume, and draws its screen. */
  async attachShell(options: AttachShellOptions = {}): Promise<Shell> {
    this.#checkAlive();
    return this.#attachments.attachShell(options);
  }

  /** A program that `spawn` or `exec` started before a live fork, a restore or a resume, with its output since then. */
  async attach(pid: number | string): Promise<Execution> {
    this.#checkAlive();
    return this.#attachments.attach(pid);
  }

  /** Its processes, oldest first. */
  async processes(options: Record<string, never> = {}): Promise<ProcessInfo[]> {
    is.checkOptions('processes', options, {});
    return (await this.#context.link.request('processes', [])).map(processInfo);
  }

  /** The `argv` of each process that could not be resumed, because its program is missing or of another build. */
  get lostProcesses(): readonly (readonly string[])[] {
    return this.#attachments.lostProcesses;
  }

  /** Types a command and Enter into the shell that was started last. */
  shellExec(command: string): void {
    this.#checkAlive();
    is.check('the command', command, is.text);
    const shell = this.#attachments.lastShell;
    if (!shell) throw new SandboxError('NO_SHELL', 'no shell is running; call startShell first');
    shell.write(`${command}\r`);
  }

  /** An independent sandbox with the same files, and options but for those given. They share memory until one writes. */
  async fork(options: ForkOptions = {}): Promise<Sandbox> {
    const blueprint = forkBlueprint(this.#blueprint, options);
    this.#checkAlive();
    const changes = { ...options };
    return Sandbox.#open(blueprint, (context, attachments) =>
      connectFork(this.#context, context, attachments, blueprint, changes),
    );
  }

  /** Keeps this moment in memory, for `restore` and the option `since`. */
  async checkpoint(): Promise<Checkpoint> {
    this.#checkAlive();
    return this.#checkpoints.take();
  }

  /** Goes back to a checkpoint. Calls that are under way or in the queue fail with ABORTED, and later ones wait. */
  async restore(checkpoint: Checkpoint): Promise<void> {
    this.#checkAlive();
    return this.#attachments.whileRestoring(() => this.#checkpoints.restore(checkpoint));
  }

  /** The files as bytes, for the option `snapshot`. Equal files give equal bytes, unless `live` adds the processes. */
  async snapshot(options: SnapshotOptions = {}): Promise<Uint8Array> {
    is.checkOptions('snapshot', options, {
      mounts: ["'files' or 'changes'", (value) => value === 'files' || value === 'changes'],
      live: is.flag,
    });
    return takeSnapshot(this.#context.link, this.#context.mounts, options);
  }

  /** What has been added, modified and deleted in the mounts, or anywhere `since` a checkpoint, sorted by path. */
  async changes(options: SinceOption = {}): Promise<MountChange[]> {
    this.#checkAlive();
    return this.#changes.list(options);
  }

  /** Those changes as a patch that `git apply` takes. Names are relative to `path`: by default the only mount, or `cwd`. */
  async diff(options: SinceOption & { path?: string } = {}): Promise<string> {
    this.#checkAlive();
    return this.#changes.diff(options);
  }

  /** Writes the ordinary mounts' changes to the host. With any conflict, it writes nothing. */
  async apply(options: PathsOption = {}): Promise<void> {
    this.#checkAlive();
    return this.#changes.settle('apply', options);
  }

  /** Drops the ordinary mounts' changes, so that the host's files show again. */
  async discard(options: PathsOption = {}): Promise<void> {
    this.#checkAlive();
    return this.#changes.settle('discard', options);
  }

  /**
   * Resolves once every process waits, with nothing due for a second, to the date in milliseconds at which one is due.
   * The sandbox then holds no timer: any call, such as this one, wakes it.
   */
  async rest(options: Record<string, never> = {}): Promise<number | undefined> {
    is.checkOptions('rest', options, {});
    return this.#context.link.request('rest', []);
  }

  /** A short text for a model: programs, mounts and whether writes reach the host, allowed URLs and limits. */
  async describe(options: Record<string, never> = {}): Promise<string> {
    is.checkOptions('describe', options, {});
    this.#checkAlive();
    return this[INTRODUCTION]().text;
  }

  /** Not for users. */
  [INTRODUCTION](cwd?: string): Introduction {
    return introduce(this.#context, this.#blueprint.options, cwd);
  }

  /** Not for users. Resolves, to the count of all their steps, once its processes have made so many more and stand still. */
  [STAND_STILL](steps: number): Promise<number> {
    return this.#context.link.request('standStillAfter', [steps]);
  }

  /** Makes programs' system calls on the paths that match a glob fail. Resolves to a function that ends that. */
  async fail(options: FaultOptions): Promise<() => Promise<void>> {
    this.#checkAlive();
    return addFault(this.#context, options);
  }

  /** How often each command and function of the scripts has run, in Istanbul's form. */
  async coverage(): Promise<Coverage> {
    this.#checkAlive();
    const { runtime, programs, coverage } = this.#blueprint.options;
    if (!coverage) throw invalid('coverage() needs the option coverage: true');
    await this.#context.link.request('settle', [false]);
    return this.#context.coverage.report(async (script) => {
      await using scratch = await Sandbox.create({ runtime, programs, coverage, files: { script } });
      await scratch.exec('bash -O extglob -n script &>/dev/null');
      return [...scratch.#context.coverage.scripts.values()][0]?.commands.values() ?? [];
    });
  }

  /** Calls back with the paths that have changed, with each result and when the sandbox falls idle. Returns how to stop. */
  onChange(listener: ChangeListener): () => void {
    this.#checkAlive();
    is.check('the listener', listener, is.callback);
    return followChanges(this.#context, listener);
  }

  /** Calls back each time that a program starts to listen on a TCP port. Returns how to stop. */
  onPortOpen(callback: PortListener): () => void {
    this.#checkAlive();
    return this.#context.network.onPortOpen(callback);
  }

  /** Makes an HTTP request of a server in the sandbox. Both bodies stream. */
  fetch(port: number, path = '/', init: RequestInit = {}): Promise<Response> {
    return fetchFromPort(this.#context.link, port, path, init);
  }

  /** Opens a TCP connection to a server in the sandbox or, with the option `websocket`, a WebSocket. */
  connect(port: number): Promise<Connection>;
  connect(port: number, options: WebSocketOptions): Promise<WebSocketConnection>;
  connect(port: number, options: Partial<WebSocketOptions> = {}): Promise<Connection | WebSocketConnection> {
    return connect(this.#context.link, port, options);
  }

  /** Shows a server of the sandbox in an iframe, whose scripts cannot reach the embedding page. */
  showPreview(port: number, iframe: HTMLIFrameElement, options: PreviewOptions = {}): Preview {
    this.#checkAlive();
    return new Preview(this, port, iframe, options);
  }

  onDispose(callback: () => void): void {
    this.#checkAlive();
    this.#onDispose?.push(callback);
  }

  /** Ends its processes and frees everything. Calls that are under way fail with DISPOSED. */
  async dispose(): Promise<void> {
    const callbacks = this.#onDispose;
    if (!callbacks) return;
    this.#onDispose = undefined;
    this.#blueprint.core.sandboxes.delete(this);
    this.#queue.failWaiting(disposedError);
    this.#checkpoints.clear();
    const closed = this.#context.close();
    for (const callback of callbacks) callback();
    await closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  #checkAlive(): void {
    if (!this.#onDispose) throw disposedError();
  }
}
