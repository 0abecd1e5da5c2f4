import { type ByteString, decodeText, textToByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { SIGKILL } from '../../base/constants.ts';
import {
  type ChunkSource,
  chunksOf,
  type Data,
  type DataStream,
  isLong,
  ownBytes,
  ownInSteps,
} from '../../base/data.ts';
import { abortedError, addDetail, callbackError, type ExecResult, type SandboxError } from '../../base/errors.ts';
import { inSlices } from '../../base/slices.ts';
import { exitCodeOf } from '../../base/wait-status.ts';
import type { JobSpec } from '../../protocol/slot.ts';
import { type Context, type PlaceOptions, placeRules } from '../context.ts';
import { Capture, type CaptureOptions } from './capture.ts';
import { JobInput } from './input.ts';
import type { FailureCause } from './job.ts';
import { addToLastCommand } from './last-command.ts';
import { quote } from './quote.ts';
import { runLimits, type StopOptions, stopRules } from './run-limits.ts';

export interface ExecOptions extends PlaceOptions, CaptureOptions, StopOptions {
  /** Standard input. Without it, that is /dev/null. */
  stdin?: Data | DataStream;
  /** Another name for `stdin`, which wins if both are given. */
  input?: Data | DataStream;
  /** Quoted and given to the script's last command. They are never run as code. */
  args?: readonly string[];
  /** The call ends with the shell. Background jobs live on, and what they write from then on is dropped. */
  detachJobs?: boolean;
}

const input: is.Rule = [
  'a string, bytes or a stream',
  (value) => is.data[1](value) || (is.isObject(value) && ('getReader' in value || Symbol.asyncIterator in value)),
];

export const execRules: is.Rules<ExecOptions> = {
  ...placeRules,
  stdin: input,
  input,
  args: is.texts,
  detachJobs: is.flag,
  terminal: is.having('an xterm.js Terminal', 'write'),
  onStdout: is.callback,
  onStderr: is.callback,
  onOutput: is.callback,
  stripAnsi: is.flag,
  encoding: ["'utf8' or 'bytes'", (value) => value === 'utf8' || value === 'bytes'],
  ...stopRules,
};

export function scriptWithArguments(script: string, args: readonly string[] | undefined): ByteString {
  is.check('the script', script, is.text);
  if (!args?.length) return textToByteString(script);
  const words = args.map((word) => quote(textToByteString(word)));
  return (
    addToLastCommand(textToByteString(script.trimEnd()), words) ??
    is.refuse('with the option args, the script must end in a command that can take them')
  );
}

const SHOWN_OUTPUT = 1000;

/** Test runners print a message, and not the `result` beside it. */
function addOutput(error: SandboxError, result: ExecResult<string | Uint8Array>): void {
  for (const name of ['stdout', 'stderr'] as const) {
    const end = result[name].slice(-SHOWN_OUTPUT);
    const text = typeof end === 'string' ? end : decodeText(end);
    const title = result[name].length > SHOWN_OUTPUT ? `The end of ${name}` : name;
    if (text) addDetail(error, `${title} so far:\n${text.trimEnd().replace(/^/gm, '  ')}`, 'last');
  }
}

/** What `exec` and a session's `exec` share: input, captured output, and the ways in which a run is cut short. */
export class ScriptCall {
  readonly capture: Capture;
  stdin: JobSpec['stdin'];
  /** The first reason to fail. */
  failure: SandboxError | undefined;
  readonly #stream: DataStream | undefined;
  #longInput: Data | undefined;
  #source: ChunkSource | undefined;
  #endWatch: (() => void) | undefined;
  #stop: (() => void) | undefined;
  #saveMark = Infinity;
  #job = 0;
  #releaseRequest: (() => void) | undefined;

  constructor(
    readonly context: Context,
    readonly options: ExecOptions,
  ) {
    this.capture = new Capture(options, this.fail, (held) => this.#hold(held && !this.failure));
    const given = options.stdin ?? options.input;
    this.#stream = given === undefined || is.data[1](given) ? undefined : (given as DataStream);
    if (this.#stream) this.stdin = 'open';
    else if (given !== undefined && isLong(given as Data)) this.#longInput = given as Data;
    else if (given !== undefined) this.stdin = ownBytes(given as Data);
  }

  /** Starts the run as soon as `stdin` is ready. */
  whenReady<T>(run: () => Promise<T>): Promise<T> {
    const data = this.#longInput;
    if (data === undefined) return run();
    this.#longInput = undefined;
    const { signal } = this.options;
    return Promise.resolve(inSlices(this.context.link.pool.platform.loop, ownInSteps(data))).then((bytes) => {
      if (signal?.aborted) throw abortedError(signal);
      this.stdin = bytes;
      return run();
    });
  }

  get transfer(): Transferable[] | undefined {
    return this.stdin instanceof Uint8Array ? [this.stdin.buffer] : undefined;
  }

  /** The run has begun as `job`. `stop` makes the slot end it, after which `settle` must be called. */
  began(job: number, stop: () => void): void {
    this.#job = job;
    this.#stop = stop;
    this.#releaseRequest = this.context.link.pool.platform.holdRequest?.(this.context.abandon);
    this.#saveMark = this.context.link.saves.mark;
    this.#endWatch = runLimits(this.context, this.options, this.fail);
    if (this.#stream)
      this.#feed(job, this.#stream).catch((error) => this.fail(callbackError('the stdin stream', error)));
  }

  readonly fail = (error: SandboxError): void => {
    if (this.failure) return;
    this.failure = error;
    this.#hold(false);
    this.#stop?.();
  };

  readonly failed = (error: SandboxError, cause: FailureCause): void => {
    if (cause === 'load' || cause === 'stuck') this.fail(error);
    this.failure ??= error;
    this.#hold(false);
  };

  /** The result, or the failure with the output so far. */
  settle<Extra>(
    status: number | undefined,
    extra: Extra,
    resolve: (result: ExecResult<never> & Extra) => void,
    reject: (error: SandboxError) => void,
  ): void {
    this.#stop = undefined;
    this.#endWatch?.();
    this.#releaseRequest?.();
    this.#source?.cancel();
    this.#source = undefined;
    this.failure ??= this.context.link.saves.failureSince(this.#saveMark) ?? this.context.unreported;
    if (this.failure === this.context.unreported) this.context.unreported = undefined;
    const deliver = (output: ExecResult<string | Uint8Array>): void => {
      const result = Object.assign(output, extra);
      if (this.failure?.code === 'TIMEOUT') addOutput(this.failure, output);
      if (this.failure) reject(Object.assign(this.failure, { result }));
      else resolve(result as ExecResult<never> & Extra);
    };
    const output = inSlices(this.context.link.pool.platform.loop, this.capture.finish(exitCodeOf(status ?? SIGKILL)));
    if (output instanceof Promise) output.then(deliver, reject);
    else deliver(output);
  }

  /** A run that has failed is not held, since a session's shell must be able to write to get back to its loop. */
  #hold(held: boolean): void {
    if (this.#stop && this.options.onOutput) this.context.link.send('holdOutput', this.#job, held);
  }

  async #feed(job: number, stream: DataStream): Promise<void> {
    const input = new JobInput(this.context.link, job, () => this.#source !== undefined);
    const source = chunksOf(stream);
    this.#source = source;
    for (let chunk = await source.next(); this.#source; chunk = await source.next()) {
      if (chunk.done) return input.end();
      is.check('each chunk', chunk.value, is.data);
      if (!(await input.write(chunk.value as Data))) return;
    }
  }
}
