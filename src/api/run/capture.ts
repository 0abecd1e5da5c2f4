import { decodeText } from '../../base/bytes.ts';
import { streamDecoder } from '../../base/data.ts';
import { callbackError, type ExecResult, type SandboxError } from '../../base/errors.ts';
import { escapeStripper, stripEscapes } from '../../base/escapes.ts';
import { concatInSteps, decodeInSteps, STEP_BYTES, type Steps, utf8PiecesOf } from '../../base/slices.ts';
import { type OutputFd, STDERR, STDOUT } from '../../protocol/slot.ts';
import { ChunkList } from './chunk-list.ts';

/** The part of an xterm.js Terminal that shows output. */
export interface OutputTerminal {
  readonly cols?: number;
  readonly rows?: number;
  write(text: string): void;
}

export interface CaptureOptions {
  /** Shows the output as it comes. Programs then see their output as a terminal. */
  terminal?: OutputTerminal;
  /** Live output, with its escape sequences. */
  onStdout?(text: string): void;
  onStderr?(text: string): void;
  /** Takes the output in place of the result. The script's writes wait while a promise that it returned is pending. */
  onOutput?(text: string, stream: 'stdout' | 'stderr'): unknown;
  /** With false, captured text keeps its escape sequences. */
  stripAnsi?: boolean;
  /** With `bytes`, the result holds untouched Uint8Arrays. */
  encoding?: 'utf8' | 'bytes';
}

/** Keeps one call's output, and shows it to whoever listens. */
export class Capture {
  readonly #chunks: Record<OutputFd, ChunkList> = { [STDOUT]: new ChunkList(), [STDERR]: new ChunkList() };
  #decoders: Record<OutputFd, (bytes?: Uint8Array) => string> | undefined;
  #pending = 0;

  constructor(
    readonly options: CaptureOptions,
    readonly failed: (error: SandboxError) => void,
    readonly hold: (held: boolean) => void,
  ) {
    if (options.terminal || options.onStdout || options.onStderr || options.onOutput)
      this.#decoders = { [STDOUT]: streamDecoder(), [STDERR]: streamDecoder() };
  }

  add(stream: OutputFd, bytes: Uint8Array): void {
    if (!this.options.onOutput) this.#chunks[stream].push(bytes);
    if (this.#decoders) this.#show(stream, this.#decoders[stream](bytes));
  }

  *finish(exitCode: number): Steps<ExecResult<string | Uint8Array>> {
    for (const stream of [STDOUT, STDERR] as const) if (this.#decoders) this.#show(stream, this.#decoders[stream]());
    return { stdout: yield* this.#whole(STDOUT), stderr: yield* this.#whole(STDERR), exitCode };
  }

  *#whole(stream: OutputFd): Steps<string | Uint8Array> {
    const { encoding, stripAnsi = true } = this.options;
    const chunks = this.#chunks[stream];
    if (chunks.bytes === 0 && encoding !== 'bytes') return '';
    const bytes = chunks.bytes <= STEP_BYTES ? chunks.takeAll() : yield* concatInSteps(chunks.take());
    if (encoding === 'bytes') return bytes;
    if (bytes.length <= STEP_BYTES) return stripAnsi ? stripEscapes(decodeText(bytes)) : decodeText(bytes);
    if (!stripAnsi) return yield* decodeInSteps(utf8PiecesOf(bytes));
    const strip = escapeStripper();
    let whole = '';
    for (const piece of utf8PiecesOf(bytes)) {
      const text = decodeText(piece);
      const step = text.includes('\x1b') ? STEP_BYTES : text.length;
      for (let at = 0; at < text.length; at += step) {
        whole += strip(text.slice(at, at + step));
        yield;
      }
    }
    return whole + strip();
  }

  #show(stream: OutputFd, text: string): void {
    if (text === '') return;
    const name = stream === STDOUT ? 'onStdout' : 'onStderr';
    this.#guarded('terminal.write', () => this.options.terminal?.write(text.replaceAll('\n', '\r\n')));
    this.#guarded(name, () => this.options[name]?.(text));
    this.#guarded('onOutput', () =>
      this.#waitFor(this.options.onOutput?.(text, stream === STDOUT ? 'stdout' : 'stderr')),
    );
  }

  #waitFor(taken: unknown): Promise<unknown> | undefined {
    if (!(taken instanceof Promise)) return undefined;
    if (this.#pending++ === 0) this.hold(true);
    return taken.finally(() => --this.#pending === 0 && this.hold(false));
  }

  #guarded(name: string, callback: () => unknown): void {
    const fail = (error: unknown): void => {
      this.#decoders = undefined;
      this.failed(callbackError(name, error));
    };
    try {
      const result = callback();
      if (result instanceof Promise) result.catch(fail);
    } catch (error) {
      fail(error);
    }
  }
}
