import { type ByteString, byteStringToText, textToByteString } from '../../base/bytes.ts';
import { CallQueue } from '../../base/call-queue.ts';
import * as is from '../../base/checks.ts';
import type { Data } from '../../base/data.ts';
import { type ExecResult, invalid, SandboxError } from '../../base/errors.ts';
import { exitCodeOf } from '../../base/wait-status.ts';
import { leaveCrowdedSlot } from '../../host/moving.ts';
import type { ResumedJob, SessionRemains } from '../../protocol/live.ts';
import type { JobSpec } from '../../protocol/slot.ts';
import { BASH, type Context, launchError, type PlaceOptions, toEnv } from '../context.ts';
import { JobInput } from './input.ts';
import { type JobOwner, RESUME, startJob } from './job.ts';
import { quote } from './quote.ts';
import { type ExecOptions, execRules, ScriptCall, scriptWithArguments } from './script-call.ts';

export interface SessionResult<Output extends string | Uint8Array = string> extends ExecResult<Output> {
  /** The shell's working directory afterwards. */
  cwd: string;
}

export interface SessionExecOptions extends Omit<ExecOptions, 'user' | 'detachJobs'> {
  /** `exit` and a failure under `set -e` end only this command. */
  keepShell?: boolean;
}

interface RunningScript {
  readonly input: JobInput;
  readonly call: ScriptCall;
  readonly keepShell: boolean;
  settle(status: number | undefined): void;
}

const scriptRules: is.Rules<SessionExecOptions & Pick<ExecOptions, 'user' | 'detachJobs'>> = {
  ...execRules,
  user: ['given to session(), since a shell keeps its user', () => false],
  detachJobs: ['left out, since a session never waits for its background jobs', () => false],
  keepShell: is.flag,
};

export const PAUSE = Symbol('pause');

const SHELL_NAME = /^[A-Za-z_]\w*$/;

/** A bash that keeps its variables, functions, aliases, options, traps, history and directory between commands. */
export class Session {
  #ready!: Promise<void>;
  readonly #context: Context;
  #job = 0;
  readonly #queue = new CallQueue(1);
  #ended!: Promise<void>;
  #running: RunningScript | undefined;
  #cwd = '';
  #starting = true;
  /** What later calls are told, once the shell has gone. */
  #farewell: SandboxError | undefined;
  /** What the next command is told in place of running, if the shell is not the one that was saved. */
  #notice: string | undefined;
  readonly #freeName: () => void;

  constructor(
    context: Context,
    readonly name: string,
    /** Lets the name start a new shell. Until then it leads to this one, so that a loss cannot go unnoticed. */
    freeName: () => boolean,
  ) {
    this.#context = context;
    this.#freeName = (): void => void (freeName() && context.link.residence.keepNotice(name, undefined));
  }

  /** Resolves once the shell is waiting for its first command. */
  get ready(): Promise<void> {
    return this.#ready;
  }

  /** Gives it a shell: a new one, one that was resumed, or a new one in place of one that could not be. */
  [RESUME](origin: { place: PlaceOptions } | { job: ResumedJob } | { remains: SessionRemains }): this {
    const context = this.#context;
    const place = 'place' in origin ? origin.place : { user: 'remains' in origin ? origin.remains.user : undefined };
    const spec = (): JobSpec => ({
      ...context.invocation(BASH, ['bash', '-c', ''], place),
      output: 'captured',
      session: this.name,
    });
    let onReady!: () => void;
    let onEnd!: () => void;
    this.#starting = true;
    this.#farewell = undefined;
    this.#notice = 'remains' in origin ? undefined : context.link.residence.notices.get(this.name);
    this.#ended = new Promise((resolve) => {
      onEnd = resolve;
    });
    this.#ready = new Promise((resolve, reject) => {
      onReady = resolve;
      void this.#ended.then(() => reject(this.#farewell));
    });
    const owner = this.#owner(onReady, onEnd);
    this.#job = startJob(context, 'job' in origin ? origin.job : spec(), owner);
    if ('job' in origin && origin.job.cwd !== undefined) owner.scriptDone?.(0, origin.job.cwd);
    else context.link.setAwaited(this.#job, true);
    if ('remains' in origin) this.#ready = this.#ready.then(() => this.#recover(origin.remains));
    // Nobody need ask for one that was resumed.
    this.#ready.catch(() => {});
    return this;
  }

  /** Holds its next commands back during a restore. See `CallQueue.pause`. */
  [PAUSE](): ReturnType<CallQueue['pause']> {
    return this.#queue.pause();
  }

  /** Whether a command is running. */
  get busy(): boolean {
    return this.#running !== undefined;
  }

  /** The shell's working directory after its last command. */
  get cwd(): string {
    return this.#cwd;
  }

  get closed(): boolean {
    return this.#farewell !== undefined;
  }

  /** Runs a command after those before it. `env` holds for this command alone; `cwd` is a `cd` before it. */
  exec(script: string, options: SessionExecOptions & { encoding: 'bytes' }): Promise<SessionResult<Uint8Array>>;
  exec(script: string, options?: SessionExecOptions): Promise<SessionResult>;
  async exec(script: string, options: SessionExecOptions = {}): Promise<SessionResult<string | Uint8Array>> {
    is.checkOptions("a session's exec", options, scriptRules);
    const odd = Object.keys(options.env ?? {}).find((name) => !SHELL_NAME.test(name));
    if (odd !== undefined) throw invalid(`${JSON.stringify(odd)} in the option env is not a name that bash can set`);
    const removed = Object.entries(options.env ?? {}).find(([, value]) => value === undefined)?.[0];
    if (removed) throw invalid(`a session cannot remove ${removed} for one command; run unset, or env -u ${removed}`);
    const whole = scriptWithArguments(script, options.args);
    const { keepShell = false } = options;
    const call = new ScriptCall(this.#context, { ...options });
    return this.#queue.run(options.signal, () => call.whenReady(() => this.#run(call, whole, keepShell)));
  }

  /** Feeds the standard input of the command that is running, unless that was given `stdin`. */
  async write(text: Data): Promise<void> {
    is.check('what is written to a session', text, is.data);
    if (this.#farewell) throw this.#farewellError();
    if (!(await this.#running?.input.write(text)))
      throw invalid(`cannot write to the session ${JSON.stringify(this.name)}: no command is taking input`);
  }

  /** Gives the running command an end of file. */
  endInput(): void {
    this.#running?.input.end();
  }

  /** Kills the shell and all that it started. */
  async close(): Promise<void> {
    this.#end(new SandboxError('DISPOSED', `the session ${JSON.stringify(this.name)} has been closed`), true);
    this.#freeName();
    this.#context.link.setAwaited(this.#job, true);
    this.#context.link.stopJob(this.#job);
    await this.#ended;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #run(call: ScriptCall, script: ByteString, keepShell: boolean): Promise<SessionResult<never>> {
    const notice = this.#notice;
    this.#notice = undefined;
    if (this.#farewell) return Promise.reject(this.#refuseScript(this.#farewell));
    const { link } = this.#context;
    if (notice) {
      link.residence.keepNotice(this.name, undefined);
      return Promise.reject(new SandboxError('NO_SHELL', notice));
    }
    leaveCrowdedSlot(link);
    const { cwd, env = {}, timeoutMs } = call.options;
    return new Promise((resolve, reject) => {
      this.#running = {
        call,
        input: new JobInput(link, this.#job, () => this.#running?.call === call),
        keepShell,
        settle: (status) => {
          this.#running = undefined;
          link.setAwaited(this.#job, false);
          call.settle(status, { cwd: this.#cwd }, resolve, reject);
        },
      };
      link.setAwaited(this.#job, true);
      // A relative path must not be mistaken for an option, or be looked for in CDPATH.
      const directory = cwd && textToByteString(cwd.startsWith('/') ? cwd : `./${cwd}`);
      const stdin = call.stdin ?? 'open';
      link.send('runScript', this.#job, { text: script, cwd: directory, env: toEnv(env), stdin, keepShell, timeoutMs });
      call.began(this.#job, () => {
        link.send('interruptScript', this.#job);
        link.watchWorker();
      });
    });
  }

  async #recover({ cwd, script }: SessionRemains): Promise<void> {
    const run = (text: ByteString): Promise<SessionResult> => this.#run(new ScriptCall(this.#context, {}), text, true);
    const { exitCode } = await run(`cd -- ${quote(cwd)}`);
    if (script !== undefined) await run(script);
    const kept = script === undefined ? 'Its variables and functions are gone' : 'It has its variables and functions';
    this.#notice = `the command did not run: the session ${JSON.stringify(this.name)} has a new shell, since its own was saved by another build. ${kept}, but no jobs, traps or options. It is ${exitCode ? 'now' : 'still'} in ${this.#cwd}`;
    this.#context.link.residence.keepNotice(this.name, this.#notice);
  }

  #owner(onReady: () => void, onEnd: () => void): JobOwner {
    const { link } = this.#context;
    return {
      failed: (error, cause) =>
        this.#starting || cause === 'loss' ? this.#end(error, true) : this.#running?.call.failed(error, cause),
      output: (stream, bytes) => this.#running?.call.capture.add(stream, bytes),
      scriptDone: (exitCode, cwd) => {
        this.#starting = false;
        this.#cwd = byteStringToText(cwd);
        link.setAwaited(this.#job, false);
        this.#running?.settle(this.#running.call.failure ? undefined : exitCode << 8);
        onReady();
      },
      scriptSkipped: (errno) => {
        const { call, settle } = this.#running as RunningScript;
        if (errno)
          call.failure ??= launchError(
            { file: '', cwd: textToByteString(call.options.cwd ?? '') },
            { step: 'cwd', errno },
          );
        settle(undefined);
      },
      exited: (status) => {
        const message = `the session ${JSON.stringify(this.name)} has ended: its shell exited with status ${exitCodeOf(status)}`;
        this.#end(new SandboxError('NO_SHELL', message), false);
      },
      finished: (status) => {
        this.#running?.settle(status);
        onEnd();
      },
    };
  }

  #end(farewell: SandboxError, failsScript: boolean): void {
    const isNews = !this.#farewell && ['NO_SHELL', 'CRASHED'].includes(farewell.code);
    this.#farewell ??= farewell;
    // Whoever waits has asked for this end or hears of it now, unless another failure hides it.
    const running = this.#running;
    if (this.#starting || (running?.keepShell === false && !running.call.failure)) this.#freeName();
    else if (isNews) this.#context.link.residence.keepNotice(this.name, this.#refusal(farewell.message));
    if (failsScript && this.#running) this.#running.call.failure ??= this.#farewellError();
  }

  #refuseScript({ code, message }: SandboxError): SandboxError {
    if (code === 'DISPOSED') return this.#farewellError();
    this.#freeName();
    return new SandboxError(code, this.#refusal(message));
  }

  #refusal(reason: string): string {
    const lost = `The working directory (${this.#cwd}), variables and jobs of the session are gone`;
    return `the command did not run: ${reason}. ${lost}, and its name now starts a new shell`;
  }

  /** A new object each time, since a call adds its own output to it. */
  #farewellError(): SandboxError {
    const { code, message } = this.#farewell as SandboxError;
    return new SandboxError(code, message);
  }
}
