import { fromByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { SIGKILL } from '../../base/constants.ts';
import { type Data, ownBytes, streamDecoder } from '../../base/data.ts';
import { callbackError, SandboxError } from '../../base/errors.ts';
import { nextTask } from '../../base/slices.ts';
import { exitCodeOf } from '../../base/wait-status.ts';
import { connectShell } from '../../host/line.ts';
import { MAX_TYPED_AHEAD, type WindowSize } from '../../kernel/terminal/terminal.ts';
import type { ResumedJob } from '../../protocol/live.ts';
import { type JobSpec, STDOUT } from '../../protocol/slot.ts';
import { BASH, type Context, type PlaceOptions, placeRules } from '../context.ts';
import { ChunkList } from './chunk-list.ts';
import { DEFAULT_WINDOW, TERMINAL_VARIABLES } from './exec.ts';
import { type JobOwner, RESUME, startJob } from './job.ts';

interface Subscription {
  dispose(): void;
}

/** The part of an xterm.js Terminal that a shell uses. */
export interface ShellTerminal {
  readonly cols?: number;
  readonly rows?: number;
  /** If it takes the callback, the shell's output waits for the terminal to keep up. */
  write(text: string, written?: () => void): void;
  onData?(listener: (keys: string) => void): Subscription;
  onBinary?(listener: (bytes: string) => void): Subscription;
  onResize?(listener: (size: WindowSize) => void): Subscription;
}

export interface AttachShellOptions {
  /** Its keys, size and screen are joined to the shell. */
  terminal?: ShellTerminal;
  /** All that the terminal would be sent. */
  onOutput?(text: string): void;
  cols?: number;
  rows?: number;
}

export interface ShellOptions extends PlaceOptions, AttachShellOptions {}

export interface ShellExit {
  exitCode: number;
  /** Set if something other than bash ended the shell, such as a lost worker. */
  error?: SandboxError;
}

export const attachShellRules: is.Rules<AttachShellOptions> = {
  terminal: is.having('an xterm.js Terminal', 'write'),
  onOutput: is.callback,
  cols: is.dimension,
  rows: is.dimension,
};

/** A shell that ignores the hang-up is killed after this long. */
const CLOSE_GRACE_MS = 500;
const KEYS_PER_MESSAGE = 8 * 1024;

const tooMuchTyped = (): SandboxError =>
  new SandboxError('LIMIT', `more than ${MAX_TYPED_AHEAD} bytes were typed that the shell has not read`);

/** Interactive bash on a terminal. */
export class Shell {
  /** Resolves when the shell has ended, for whatever reason. */
  readonly closed: Promise<ShellExit>;
  readonly #context: Context;
  #job = 0;
  #running = true;
  readonly #unsent = new ChunkList();
  #failure: SandboxError | undefined;

  static async start(context: Context, options: ShellOptions): Promise<Shell> {
    is.checkOptions('startShell', options, { ...placeRules, ...attachShellRules });
    return new Promise<Shell>((resolve, reject) => void new Shell(context, options, resolve, reject));
  }

  /** Not for users. Gives nothing if the shell has ended. */
  static [RESUME](context: Context, options: AttachShellOptions, job: ResumedJob): Promise<Shell | undefined> {
    const { link } = context;
    const size = { cols: options.cols ?? options.terminal?.cols, rows: options.rows ?? options.terminal?.rows };
    return new Promise((resolve, reject) => {
      void new Shell(context, options, resolve, reject, job);
      link.setAwaited(job.id, true);
      const ended = (): void => {
        resolve(undefined);
        link.stopJob(job.id);
      };
      link.request('attachShell', [job.id, size]).then((isThere) => isThere || ended(), reject);
    });
  }

  private constructor(
    context: Context,
    options: ShellOptions,
    started: (self: Shell) => void,
    notStarted: (error: unknown) => void,
    resumed?: ResumedJob,
  ) {
    this.#context = context;
    const { link } = context;
    const { terminal } = options;
    const size = {
      cols: options.cols ?? terminal?.cols ?? DEFAULT_WINDOW.cols,
      rows: options.rows ?? terminal?.rows ?? DEFAULT_WINDOW.rows,
    };
    const remote =
      link.pool.inWorkers && !link.settings.deterministic && !link.settings.live && !resumed
        ? connectShell(link, (reason) =>
            this.#fail(new SandboxError('CRASHED', `the shell worker was lost: ${reason}`)),
          )
        : undefined;
    const spec: JobSpec = {
      ...context.invocation(BASH, ['bash', '-i'], options, TERMINAL_VARIABLES),
      output: 'streamed',
      terminal: { ...size, keyboard: true },
      shellPort: remote?.port,
    };
    const decode = streamDecoder();
    let subscriptions: (Subscription | undefined)[] = [];
    let close!: (exit: ShellExit) => void;
    this.closed = new Promise((resolve) => {
      close = resolve;
    });
    const owner: JobOwner = {
      running: () => {
        const bash = link.programs.installation.programs.findLast(([path]) => path === BASH)?.[1] as string;
        // It has been compiled by now, unless one of `commands` stands in for it, which needs no shell worker.
        if (remote && link.programs.moduleKeys.has(bash))
          void link.programs.compile(bash).then((module) => remote.line.open(module));
        subscriptions = [
          terminal?.onData?.((keys) => this.#running && this.write(keys)),
          terminal?.onBinary?.((bytes) => this.#running && this.write(fromByteString(bytes))),
          terminal?.onResize?.(({ cols, rows }) => this.resize(cols, rows)),
        ];
        started(this);
      },
      output: (_stream, bytes) =>
        this.#show(options, decode(bytes), () => link.send('grant', this.#job, STDOUT, bytes.length)),
      // Once it runs, the person at it sees a program fail, and whoever disposed of the sandbox knows.
      failed: (error) => {
        if (error.code === 'CRASHED' || subscriptions.length === 0) this.#failure ??= error;
      },
      finished: (status) => {
        const exitCode = exitCodeOf(status ?? SIGKILL);
        this.#running = false;
        remote?.line.close();
        for (const subscription of subscriptions) subscription?.dispose();
        notStarted(this.#failure ?? new SandboxError('NO_SHELL', `the shell exited at once with status ${exitCode}`));
        close(this.#failure ? { exitCode, error: this.#failure } : { exitCode });
      },
    };
    this.#job = startJob(context, resumed ?? spec, owner, remote && [remote.port]);
  }

  get running(): boolean {
    return this.#running;
  }

  /** Types keys. */
  write(keys: Data): void {
    is.check('what is written to the shell', keys, is.data);
    if (!this.#running) throw new SandboxError('NO_SHELL', 'the shell has ended');
    const bytes = ownBytes(keys);
    if (this.#unsent.bytes + bytes.length > MAX_TYPED_AHEAD) throw tooMuchTyped();
    const idle = this.#unsent.bytes === 0;
    for (let at = 0; at < bytes.length; at += KEYS_PER_MESSAGE)
      this.#unsent.push(bytes.slice(at, at + KEYS_PER_MESSAGE));
    if (idle) this.#sendKeys().catch(() => {});
  }

  /** A long paste goes piece by piece, since the terminal looks at every key. */
  async #sendKeys(): Promise<void> {
    const { link } = this.#context;
    for (let keys = this.#unsent.shift(); keys && this.#running; keys = this.#unsent.shift()) {
      const isLast = this.#unsent.bytes === 0;
      if (!(await link.request('type', [this.#job, keys]))) return this.#fail(tooMuchTyped());
      if (isLast) return;
      await nextTask(link.pool.platform.loop);
    }
  }

  /** Whether a command is running, or about to. Keys would then go to that, and not to bash's prompt. */
  async isBusy(): Promise<boolean> {
    if (!this.#running) throw new SandboxError('NO_SHELL', 'the shell has ended');
    return this.#context.link.request('isBusy', [this.#job]);
  }

  resize(cols: number, rows: number): void {
    is.check('cols', cols, is.dimension);
    is.check('rows', rows, is.dimension);
    this.#context.link.send('resize', this.#job, { cols, rows });
  }

  /** Hangs up, as closing a terminal's window does. */
  async close(): Promise<void> {
    const { link } = this.#context;
    link.send('hangUp', this.#job);
    const cancel = link.pool.platform.loop.after(CLOSE_GRACE_MS, () => link.stopJob(this.#job), true);
    await this.closed;
    cancel();
  }

  #show({ terminal, onOutput }: ShellOptions, text: string, taken: () => void): void {
    if (this.#failure) return;
    try {
      if (text !== '') onOutput?.(text);
      const paces = terminal !== undefined && terminal.write.length > 1;
      terminal?.write(text, paces ? taken : undefined);
      if (!paces) taken();
    } catch (error) {
      this.#fail(callbackError("the shell's output callback", error));
    }
  }

  #fail(error: SandboxError): void {
    this.#failure ??= error;
    this.#context.link.stopJob(this.#job);
  }
}
