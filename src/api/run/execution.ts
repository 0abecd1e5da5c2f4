import { textToByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { LAST_SIGNAL, SIGNAL_NAMES } from '../../base/constants.ts';
import type { Data } from '../../base/data.ts';
import { abortedError, invalid, SandboxError } from '../../base/errors.ts';
import { exitCodeOf, fatalSignal } from '../../base/wait-status.ts';
import type { ResumedJob } from '../../protocol/live.ts';
import { type JobSpec, type OutputFd, STDERR, STDOUT } from '../../protocol/slot.ts';
import { type Context, type PlaceOptions, placeRules } from '../context.ts';
import { JobInput } from './input.ts';
import { type JobOwner, RESUME, startJob } from './job.ts';
import { OutputBuffer, type OutputReader } from './output-reader.ts';
import { runLimits, type StopOptions, stopRules } from './run-limits.ts';

export interface SpawnOptions extends PlaceOptions, StopOptions {}

export interface ExitStatus {
  exitCode: number;
  /** Null unless the process died abnormally. */
  errorMessage: string | null;
}

export interface InputWriter {
  /** Resolves when the process has room for more. */
  write(bytes: Data): Promise<void>;
  writeString(text: string): Promise<void>;
  close(): Promise<void>;
}

const spawnRules: is.Rules<SpawnOptions> = { ...placeRules, ...stopRules };

function signalNumber(signal: string | number): number {
  const number =
    typeof signal === 'number' ? signal : SIGNAL_NAMES.indexOf(signal.startsWith('SIG') ? signal : `SIG${signal}`) + 1;
  if (Number.isInteger(number) && number >= 1 && number <= LAST_SIGNAL) return number;
  throw invalid(`there is no signal ${signal}`);
}

function exitStatus(status: number, fault: string | undefined): ExitStatus {
  const signal = fatalSignal(status);
  const death = `killed by ${SIGNAL_NAMES[signal - 1] ?? `signal ${signal}`}${fault ? `: ${fault}` : ''}`;
  return { exitCode: exitCodeOf(status), errorMessage: signal ? death : null };
}

/** A program that runs with no shell and outside the queue. */
export class Execution {
  readonly #context: Context;
  readonly #job: number;
  readonly #input: JobInput;
  readonly #outputs: Record<OutputFd, OutputBuffer>;
  readonly #exit: Promise<ExitStatus>;
  readonly #endWatch: () => void;
  #pid = 0;
  #failure: SandboxError | undefined;
  #inputClosed = false;
  #finished = false;

  static async start(
    context: Context,
    command: string,
    args: readonly string[],
    options: SpawnOptions,
  ): Promise<Execution> {
    is.check('the command', command, is.name);
    is.check('the arguments', args, is.texts);
    is.checkOptions('spawn', options, spawnRules);
    if (options.signal?.aborted) throw abortedError(options.signal);
    const argv = [command, ...args].map(textToByteString);
    const spec: JobSpec = {
      ...context.invocation(argv[0], argv, options),
      stdin: 'open',
      output: 'streamed',
      timeoutMs: options.timeoutMs,
    };
    return new Promise<Execution>((resolve, reject) => void new Execution(context, spec, options, resolve, reject));
  }

  /** Not for users. Its output is kept from now on, as that of any program which has no reader. */
  static [RESUME](context: Context, job: ResumedJob): () => Execution {
    const ignore = (): void => {};
    const execution = new Execution(context, job, {}, ignore, ignore);
    execution.#pid = job.pid;
    return () => {
      context.link.setAwaited(job.id, true);
      return execution;
    };
  }

  private constructor(
    context: Context,
    spec: JobSpec | ResumedJob,
    options: StopOptions,
    started: (self: Execution) => void,
    notStarted: (error: unknown) => void,
  ) {
    const { link } = context;
    const { limits, deterministic } = link.settings;
    const { mark } = link.saves;
    this.#context = context;
    const buffer = (stream: OutputFd): OutputBuffer =>
      new OutputBuffer(
        {
          grant: (bytes) => link.send('grant', this.#job, stream, bytes),
          claimed: () => deterministic && link.send('claimOutput', this.#job, stream),
          waiting: (received) => deterministic && link.send('awaitJob', this.#job, stream, received),
          stop: () => link.send('stopReading', this.#job, stream),
          soon: (callback) => link.pool.platform.loop.soon(callback, true),
          overflowed: this.#fail,
        },
        limits.outputBytes,
      );
    this.#outputs = { [STDOUT]: buffer(STDOUT), [STDERR]: buffer(STDERR) };

    let owner!: JobOwner;
    this.#exit = new Promise((resolve, reject) => {
      owner = {
        running: (pid) => {
          this.#pid = pid;
          context.network.awaitPort();
          started(this);
        },
        output: (stream, bytes) => this.#outputs[stream].push(bytes),
        outputEnded: (stream) => this.#outputs[stream].close(this.#failure),
        exited: (status, fault) => {
          const failure = this.#failure ?? link.saves.failureSince(mark);
          return failure ? reject(failure) : resolve(exitStatus(status, fault));
        },
        failed: (error, cause) => {
          if (cause === 'load') this.#fail(error);
          else this.#failure ??= error;
        },
        finished: () => {
          this.#finished = true;
          this.#endWatch();
          for (const output of Object.values(this.#outputs)) output.close(this.#failure);
          notStarted(this.#failure);
          reject(this.#failure);
        },
      };
    });
    // Not every caller waits.
    this.#exit.catch(() => {});
    this.#job = startJob(context, spec, owner);
    this.#input = new JobInput(context.link, this.#job, () => !this.#finished);
    this.#endWatch = runLimits(context, options, this.#fail);
  }

  /** Its pid in the sandbox. */
  async id(): Promise<string> {
    return String(this.#pid);
  }

  async stdin(): Promise<InputWriter> {
    const write = (data: Data): Promise<void> => this.#write(data);
    return { write, writeString: write, close: async () => this.#closeInput() };
  }

  /** From now on, the process waits whenever this reader falls behind. */
  async stdout(): Promise<OutputReader> {
    return this.#outputs[STDOUT].claim();
  }

  async stderr(): Promise<OutputReader> {
    return this.#outputs[STDERR].claim();
  }

  wait(): Promise<ExitStatus> {
    const { link } = this.#context;
    if (link.settings.deterministic && !this.#finished) link.send('awaitJob', this.#job);
    return this.#exit;
  }

  /** Signals its process group. Once it has ended, this does nothing. */
  async kill(signal: string | number = 'SIGKILL'): Promise<void> {
    const number = signalNumber(signal);
    if (this.#finished) return;
    const { link } = this.#context;
    const sent = link.request('signal', [this.#job, number]);
    link.watchWorker();
    await sent.catch(() => {});
  }

  async #write(data: Data): Promise<void> {
    is.check('what is written to stdin', data, is.data);
    if (this.#inputClosed) throw invalid('cannot write to stdin: it has been closed');
    if (this.#failure) throw this.#failure;
    if (!(await this.#input.write(data)))
      throw new SandboxError('INVALID_ARGUMENT', 'cannot write to stdin: the process has closed it or ended');
  }

  #closeInput(): void {
    this.#inputClosed = true;
    this.#input.end();
  }

  readonly #fail = (error: SandboxError): void => {
    this.#failure ??= error;
    this.#context.link.stopJob(this.#job);
  };
}
