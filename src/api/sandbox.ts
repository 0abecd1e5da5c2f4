import { CallQueue } from '../base/call-queue.ts';
import * as is from '../base/checks.ts';
import { disposedError, type ExecResult, invalid, SandboxError } from '../base/errors.ts';
import { timestampAt } from '../fs/inode.ts';
import { Volume } from '../fs/volume.ts';
import { type ChangeListener, followChanges } from '../host/change-feed.ts';
import type { MountChange } from '../host/mounts/changes.ts';
import { MountTable } from '../host/mounts/mount-table.ts';
import type { PortListener } from '../host/network/host-network.ts';
import { Policy } from '../host/network/policy.ts';
import { fetchFromPort } from '../host/network/port-fetch.ts';
import { SandboxLink } from '../host/sandbox-link.ts';
import { openSnapshot, takeSnapshot } from '../host/snapshots.ts';
import { StoreWriter } from '../host/store.ts';
import { ROOMY_LIMITS } from '../platform/types.ts';
import { Preview, type PreviewOptions } from '../preview/preview.ts';
import { Programs } from '../programs/packages.ts';
import { AddedPrograms } from './added-programs.ts';
import { BASH_PROGRAM, Context, type PlaceOptions, placeRules } from './context.ts';
import { SandboxFiles } from './files/files.ts';
import { addInitialFiles } from './files/initial-files.ts';
import { HostSources } from './host-sources.ts';
import { checkSandboxOptions, determinismOf, limitsOf, type SandboxOptions } from './options.ts';
import { runScript } from './run/exec.ts';
import { Execution, type SpawnOptions } from './run/execution.ts';
import { type ExecOptions, execRules, ScriptCall, scriptWithArguments } from './run/script-call.ts';
import { Session } from './run/session.ts';
import { Shell, type ShellOptions } from './run/shell.ts';
import { coreOf, type RuntimeCore } from './runtime.ts';
import { hostServices } from './services.ts';

/** A small Linux machine in memory, with real bash and GNU tools. */
export class Sandbox {
  readonly fs: SandboxFiles;
  readonly #core: RuntimeCore;
  readonly #context: Context;
  readonly #sources: HostSources;
  readonly #queue: CallQueue;
  readonly #sessions = new Map<string, Session>();
  #shells: Shell[] = [];
  /** Absent once it has been disposed. */
  #onDispose: (() => void)[] | undefined = [];

  static async create(options: SandboxOptions = {}): Promise<Sandbox> {
    checkSandboxOptions(options);
    const core = coreOf(options.runtime);
    const { pool } = core;
    const { platform } = pool;
    // Programs can see their limits, so a run that must repeat has the same ones on every platform.
    const limits = limitsOf(options, options.deterministic ? ROOMY_LIMITS : platform.defaultLimits);
    const context = new Context({ env: { ...options.env }, cwd: options.cwd }, new Policy(options.network));
    const added = new AddedPrograms(options);
    const programs = Programs.of(platform, [...platform.packages, ...added.packages], added.files);
    const sources = new HostSources(added);

    const volume = new Volume(programs.image.inodes);
    volume.limits = { bytes: limits.fsBytes, files: limits.files };
    const store = options.store && new StoreWriter(options.store, volume);
    const { snapshot, files = {} } = store && (await store.restore()) ? ({} as SandboxOptions) : options;
    const deterministic = determinismOf(options, snapshot && openSnapshot(volume, snapshot));
    const time = timestampAt(deterministic?.epoch ?? Date.now());
    addInitialFiles(volume, time, sources, context.cwd, files);
    context.mounts = options.mounts
      ? await MountTable.open(volume, time, context.cwd, options.mounts)
      : new MountTable();
    const hasMounts = context.mounts.mounts.length > 0;
    if (store && (sources.size > 0 || hasMounts))
      throw invalid('a sandbox with a store can have no lazy files or mounts');

    const journaled = pool.inWorkers || store !== undefined || hasMounts;
    const settings = { limits, deterministic, startedAt: platform.loop.preciseNow(), journaled };
    context.link = new SandboxLink(pool, programs, settings, hostServices(context, programs, sources), volume);
    context.mounts.attach(context.link);
    const sandbox = new Sandbox(core, context, sources, options.concurrency ?? 1);
    try {
      const opened = context.link.request('ping', []);
      // bash loads while the worker starts. If that fails, the call that needs it will say why.
      programs.compile(BASH_PROGRAM).catch(() => {});
      await Promise.all([opened, options.cwd === undefined || context.checkCwd()]);
      await context.checkAllowance();
      if (store) await store.attach(context.link);
    } catch (error) {
      await sandbox.dispose();
      throw error;
    }
    return sandbox;
  }

  private constructor(core: RuntimeCore, context: Context, sources: HostSources, concurrency: number) {
    this.#core = core;
    this.#context = context;
    this.#sources = sources;
    this.#queue = new CallQueue(concurrency);
    this.fs = new SandboxFiles(context);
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
      return this.#queue.run(options.signal, () => runScript(call, whole));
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
    const freeName = (): unknown => this.#sessions.get(name) === session && this.#sessions.delete(name);
    const session: Session = this.#sessions.get(name) ?? new Session(this.#context, name, options, freeName);
    this.#sessions.set(name, session);
    await session.ready;
    return session;
  }

  /** Starts interactive bash on a terminal. */
  async startShell(options: ShellOptions = {}): Promise<Shell> {
    this.#checkAlive();
    const shell = await Shell.start(this.#context, options);
    this.#shells = [...this.#shells.filter((earlier) => earlier.running), shell];
    return shell;
  }

  /** Types a command and Enter into the shell that was started last. */
  shellExec(command: string): void {
    this.#checkAlive();
    is.check('the command', command, is.text);
    const shell = this.#shells.findLast((candidate) => candidate.running);
    if (!shell) throw new SandboxError('NO_SHELL', 'no shell is running; call startShell first');
    shell.write(`${command}\r`);
  }

  /** An independent sandbox with the same files and options. They share memory until one of them writes. */
  async fork(options: Record<string, never> = {}): Promise<Sandbox> {
    is.checkOptions('fork', options, {});
    const { link, defaults } = this.#context;
    const context = new Context(defaults, this.#context.network.policy);
    context.mounts = this.#context.mounts.fork();
    context.link = await link.fork(hostServices(context, link.programs, this.#sources));
    const copy = new Sandbox(this.#core, context, this.#sources, this.#queue.concurrency);
    await context.checkAllowance().catch((error) => copy.dispose().then(() => Promise.reject(error)));
    return copy;
  }

  /** The files as bytes, for the option `snapshot`. Equal files give equal bytes. */
  snapshot(): Promise<Uint8Array> {
    return takeSnapshot(this.#context.link);
  }

  /** What has been added, modified and deleted in the mounts, sorted by path. */
  changes(): Promise<MountChange[]> {
    return this.#context.mounts.changes(this.#context.link);
  }

  /** Calls back with the paths that have changed, with each result and when the sandbox falls idle. Returns how to stop. */
  onChange(listener: ChangeListener): () => void {
    this.#checkAlive();
    is.check('the listener', listener, is.callback);
    return followChanges(this.#context.link, listener);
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
    this.#core.sandboxes.delete(this);
    this.#queue.failWaiting(disposedError);
    const { link } = this.#context;
    link.dispose();
    for (const callback of callbacks) callback();
    await link.saves.idle();
    const unsaved = link.saves.failureSince(link.saves.mark);
    if (unsaved) throw unsaved;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  #checkAlive(): void {
    if (!this.#onDispose) throw disposedError();
  }
}
