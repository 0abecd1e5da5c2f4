import { type ByteString, byteStringToText, fromByteString, textToByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { POLLIN, POLLOUT, SIGNAL_NAMES } from '../../base/constants.ts';
import { type Data, isLong, ownBytes, ownInSteps } from '../../base/data.ts';
import { describeErrno, EAGAIN, ENOENT, EPIPE, isErrno } from '../../base/errno.ts';
import { messageOf, SandboxError } from '../../base/errors.ts';
import { inSlices, nextTask } from '../../base/slices.ts';
import { exitCodeOf } from '../../base/wait-status.ts';
import type { ChildReport } from '../../kernel/calls/processes.ts';
import type { CommandCall, CommandReply, CommandRequest, CommandStart } from '../../protocol/commands.ts';
import type { RemoteResult } from '../../protocol/remote-calls.ts';
import { STDERR, STDOUT } from '../../protocol/slot.ts';
import type { Context } from '../context.ts';
import { SandboxFiles } from '../files/files.ts';

/** What a function of the option `commands` is given. */
export interface CommandContext {
  /** Without the command's own name. Reading these, `cwd` or a variable throws if it is not UTF-8. */
  readonly args: string[];
  readonly rawArgs: Uint8Array[];
  readonly env: Record<string, string>;
  readonly cwd: string;
  readonly pid: number;
  /** Nothing is taken from the input until this is read. */
  readonly stdin: ReadableStream<Uint8Array>;
  /** Both take text or bytes. A write resolves when the reader has had room for it. */
  readonly stdout: WritableStream<Data>;
  readonly stderr: WritableStream<Data>;
  /** A relative path starts at `cwd`. */
  readonly fs: SandboxFiles;
  /** Aborted when the process is killed, or writes to a pipe that has no reader. */
  readonly signal: AbortSignal;
  /** Waits on the sandbox's clock, which is how a command takes time in a deterministic one. It rejects if killed. */
  sleep(milliseconds: number): Promise<void>;
  /** Waits for the end of the input and gives it all, up to 8 MiB. It is still there for `stdin` and `real`. */
  peek(): Promise<Uint8Array>;
  /** Runs the program that this replaced, on the same streams, and gives its exit code. By default it gets `args`. */
  real(args?: readonly string[]): Promise<number>;
  /** Stops the calls that are running and makes them reject with `error`, which no script can catch. */
  failCall(error: Error): void;
}

export interface CommandResult {
  stdout?: Data;
  stderr?: Data;
  exitCode?: number;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit.
type Returned = number | CommandResult | void;

/** Returns the exit code, or that and output. Nothing means zero. */
export type Command = (context: CommandContext) => Returned | Promise<Returned>;

const STDIN = 0;
const FAILURE = 1;
const NOT_FOUND = 127;
const WRITE_BYTES = 8 * 1024 * 1024;
const READ_BYTES = 64 * 1024;

interface Waiter {
  resolve(result: RemoteResult): void;
  reject(reason: unknown): void;
}

/** Replacement characters would name another file. */
function exactText(what: string, bytes: ByteString): string {
  const text = byteStringToText(bytes);
  if (textToByteString(text) !== bytes) throw new Error(`${what} is not UTF-8: ${text}`);
  return text;
}

/** A variable that is not text fails only the commands that read it. */
function variablesOf(env: readonly ByteString[]): Record<string, string> {
  const pairs = env.map((variable) => /^([^=]*)=(.*)$/s.exec(variable)?.slice(1)).filter((pair) => pair !== undefined);
  const variables = Object.fromEntries(pairs.map((pair) => pair.map(byteStringToText)));
  for (const [name, value] of pairs.filter(([, bytes]) => byteStringToText(bytes).includes('\ufffd')))
    Object.defineProperty(variables, byteStringToText(name), { get: () => exactText(`the variable ${name}`, value) });
  return variables;
}

function once<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}

/** One call of a command's function, joined to its process in the slot. */
export class CommandRun {
  readonly #abort = new AbortController();
  readonly #waiters = new Map<number, Waiter>();
  readonly #writes = new Set<Promise<unknown>>();
  #requests: CommandRequest[] = [];
  /** How many answers to the slot are about to go, and will take the requests along. */
  #answering = 0;
  #lastId = 0;
  #over = false;

  constructor(
    readonly context: Context,
    readonly pid: number,
    readonly event: CommandStart,
    readonly onEnd: () => void,
  ) {
    context.link.lossListeners.add(this.#stop);
  }

  /** Gives all that the command asks for before it next waits, so that the slot sees those requests as one step. */
  async react(cause: () => void): Promise<CommandRequest[]> {
    this.#answering++;
    cause();
    await this.#nextTask();
    this.#answering--;
    return this.#requests.splice(0);
  }

  async start(name: string, command: Command): Promise<void> {
    let code = FAILURE;
    let complaint: string | undefined;
    let result: CommandResult = {};
    try {
      const returned = (await command(this.#commandContext(name))) ?? 0;
      if (is.object[1](returned)) is.checkOptions("the command's result", returned as CommandResult, is.commandResult);
      else is.check('what the command returns', returned, ['a whole number, an object or nothing', Number.isInteger]);
      result = typeof returned === 'number' ? { exitCode: returned } : returned;
      code = (result.exitCode ?? 0) & 0xff;
    } catch (error) {
      complaint = `${name}: ${messageOf(error)}\n`;
    }
    // Writes that it did not wait for still count. A stream passes on the next only when one is done.
    do {
      await Promise.allSettled(this.#writes);
      await this.#nextTask();
    } while (this.#writes.size > 0);
    const complain = (error: unknown): void => {
      code = FAILURE;
      complaint = `${name}: ${messageOf(error)}\n`;
    };
    if (result.stdout) await this.#write(STDOUT, result.stdout).catch(complain);
    if (result.stderr) await this.#write(STDERR, result.stderr).catch(complain);
    if (complaint) await Promise.allSettled([this.#write(STDERR, complaint)]);
    this.#request([0, ['exit', [code]]]);
    this.#end();
  }

  settle(results: readonly CommandReply[]): void {
    for (const [id, result] of results) {
      this.#waiters.get(id)?.resolve(result);
      this.#waiters.delete(id);
    }
  }

  killed(signal: number): void {
    const name = SIGNAL_NAMES[signal - 1] ?? `signal ${signal}`;
    this.#stop(new SandboxError('ABORTED', `the command was killed by ${name}`));
  }

  readonly #stop = (cause: unknown): void => {
    const reason = cause;
    this.#end();
    this.#abort.abort(reason);
    for (const waiter of this.#waiters.values()) waiter.reject(reason);
  };

  #end(): void {
    if (this.#over) return;
    this.#over = true;
    this.context.link.lossListeners.delete(this.#stop);
    this.onEnd();
  }

  #commandContext(name: string): CommandContext {
    const { pid, event } = this;
    const given = event.argv.slice(1);
    let args: string[] | undefined;
    // Streams are slow to make, and most stubs use none.
    const [input, output, errors] = [
      once(() => this.#input()),
      once(() => this.#output(STDOUT)),
      once(() => this.#output(STDERR)),
    ];
    return {
      get args(): string[] {
        args ??= given.map((arg) => exactText('an argument', arg));
        return args;
      },
      rawArgs: given.map(fromByteString),
      env: variablesOf(event.env),
      get cwd(): string {
        return exactText('the working directory', event.cwd);
      },
      pid,
      get stdin(): ReadableStream<Uint8Array> {
        return input();
      },
      get stdout(): WritableStream<Data> {
        return output();
      },
      get stderr(): WritableStream<Data> {
        return errors();
      },
      fs: new SandboxFiles({ link: this.context.link, cwd: event.cwd, pid }),
      signal: this.#abort.signal,
      sleep: async (milliseconds: number): Promise<void> => {
        is.check('the time to sleep', milliseconds, is.milliseconds);
        await this.#call(['poll', [[], milliseconds]]);
      },
      peek: async (): Promise<Uint8Array> => {
        const [input] = await this.#call(['peekInput', []]);
        if (isErrno(input)) throw new Error(`read error: ${describeErrno(input).message}`);
        return input as Uint8Array;
      },
      real: (args?: readonly string[]): Promise<number> => this.#real(name, args),
      failCall: this.context.failCall,
    };
  }

  async #real(name: string, args: readonly string[] | undefined): Promise<number> {
    if (args !== undefined) is.check('the arguments of real', args, is.texts);
    const [pid] = await this.#call(['startReal', [this.event.name, args?.map(textToByteString)]]);
    if (pid === ENOENT) {
      await this.#write(STDERR, `${name}: there is no real program of that name\n`);
      return NOT_FOUND;
    }
    const [report] = isErrno(pid) ? [pid] : await this.#call(['wait', [pid, 0]]);
    if (isErrno(report)) throw new Error(`cannot run the real program: ${describeErrno(report).message}`);
    return exitCodeOf((report as ChildReport).status);
  }

  #input(): ReadableStream<Uint8Array> {
    const source: UnderlyingDefaultSource<Uint8Array> = {
      pull: async (controller) => {
        const [, bytes] = await this.#transfer('read', STDIN, undefined, READ_BYTES);
        if (bytes?.length) controller.enqueue(bytes);
        else controller.close();
      },
      cancel: () => this.#request([0, ['close', [STDIN]]]),
    };
    return new ReadableStream(source, { highWaterMark: 0 });
  }

  #output(fd: number): WritableStream<Data> {
    return new WritableStream({
      write: async (data) => {
        is.check('what a command writes', data, is.data);
        const written = this.#write(fd, data);
        this.#writes.add(written);
        await written.finally(() => this.#writes.delete(written));
      },
      // Standard error stays open for the message of a later throw.
      close: () => (fd === STDOUT ? this.#request([0, ['close', [fd]]]) : undefined),
    });
  }

  /** Makes a read or a write, and waits where another process has made the file non-blocking. */
  async #transfer(
    name: 'read' | 'write',
    fd: number,
    bytes: Uint8Array | undefined,
    count: number,
  ): Promise<RemoteResult> {
    const result = await this.#call([name, [fd, bytes, 0, count]]);
    const outcome = result[0];
    if (!isErrno(outcome)) return result;
    if (outcome === EAGAIN) {
      await this.#call(['poll', [[{ fd, events: name === 'read' ? POLLIN : POLLOUT }], -1]]);
      return this.#transfer(name, fd, bytes, count);
    }
    const { code, message } = describeErrno(outcome);
    const error = Object.assign(new Error(`${name} error: ${message}`), { code });
    // The process is alive only because it ignores SIGPIPE.
    if (outcome === EPIPE) this.#abort.abort(error);
    throw error;
  }

  async #write(fd: number, data: Data): Promise<void> {
    const { loop } = this.context.link.pool.platform;
    const bytes = isLong(data) ? await inSlices(loop, ownInSteps(data)) : ownBytes(data);
    for (let at = 0; at < bytes.length; ) {
      // A message would carry all of a view's buffer.
      const piece = at === 0 && bytes.length <= WRITE_BYTES ? bytes : bytes.slice(at, at + WRITE_BYTES);
      const [written] = await this.#transfer('write', fd, piece, piece.length);
      at += written as number;
    }
  }

  #call(call: CommandCall): Promise<RemoteResult> {
    if (this.#over) throw this.#abort.signal.reason ?? new SandboxError('ABORTED', 'the command has ended');
    return new Promise((resolve, reject) => {
      this.#waiters.set(++this.#lastId, { resolve, reject });
      this.#request([this.#lastId, call]);
    });
  }

  #request(request: CommandRequest): void {
    if (this.#over || this.#requests.push(request) > 1 || this.#answering > 0) return;
    void this.#nextTask().then(() => {
      const lost = this.#over && this.#requests.at(-1)?.[1][0] !== 'exit';
      if (!lost && this.#answering === 0) this.context.link.send('commandRequests', this.pid, this.#requests.splice(0));
    });
  }

  #nextTask(): Promise<void> {
    return nextTask(this.context.link.pool.platform.loop);
  }
}
