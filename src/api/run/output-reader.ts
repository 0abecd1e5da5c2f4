import { streamDecoder } from '../../base/data.ts';
import { invalid, limitError, type SandboxError } from '../../base/errors.ts';
import { ChunkList } from './chunk-list.ts';

/** Lines that have arrived are handed out in microtasks, so after so many the event loop gets a turn. */
const LINES_PER_TASK = 8192;

export interface OutputControl {
  /** So much has been taken, and the process may write as much again. */
  grant(bytes: number): void;
  /** There is a reader now. */
  claimed(): void;
  /** The reader has had so much, and waits for more. */
  waiting(received: number): void;
  soon(callback: () => void): void;
  /** No more is wanted. */
  stop(): void;
  /** The stream has been kept for too long with nobody reading it. */
  overflowed(error: SandboxError): void;
}

/** One output stream of a running program, read once, as lines or as bytes. */
export interface OutputReader extends AsyncIterable<string> {
  /** The next line without its terminator, and after the last one `null` for ever. */
  next(): Promise<string | null>;
  /** The stream as it is, in place of lines. */
  bytes(): ReadableStream<Uint8Array>;
}

/** Holds a stream's output. Until somebody asks to read it, the process is never held up. */
export class OutputBuffer implements OutputReader {
  readonly #chunks = new ChunkList();
  /** Bytes that were granted on arrival, and must not be granted again when they are read. */
  #grantedEarly = 0;
  #received = 0;
  #hasReader = false;
  #mode: 'lines' | 'bytes' | undefined;
  #end: { readonly error?: unknown } | undefined;
  #wake: (() => void) | undefined;
  readonly #decode = streamDecoder();
  #lines: string[] = [];
  #linesRead = 0;
  #partial = '';
  #lastLine: Promise<unknown> = Promise.resolve();

  constructor(
    readonly control: OutputControl,
    readonly limit: number,
  ) {}

  claim(): OutputReader {
    if (!this.#hasReader) this.control.claimed();
    this.#hasReader = true;
    return this;
  }

  push(bytes: Uint8Array): void {
    if (this.#end) return;
    this.#chunks.push(bytes);
    this.#received += bytes.length;
    this.#wake?.();
    if (this.#hasReader) return;
    if (this.#chunks.bytes <= this.limit) {
      this.#grantedEarly += bytes.length;
      this.control.grant(bytes.length);
      return;
    }
    // Output can come with the news that the process has started, before anyone could have asked for it.
    this.control.soon(() => this.#hasReader || this.#end || this.#overflow());
  }

  /** With an error, reading fails after what has arrived. */
  close(error?: unknown): void {
    this.#end ??= { error };
    this.#wake?.();
  }

  next(): Promise<string | null> {
    const line = this.#lastLine.then(() => this.#nextLine());
    this.#lastLine = line.catch(() => {});
    return line;
  }

  async *[Symbol.asyncIterator](): AsyncIterator<string> {
    for (let line = await this.next(); line !== null; line = await this.next()) yield line;
  }

  bytes(): ReadableStream<Uint8Array> {
    if (this.#mode) throw invalid(`this stream is already being read as ${this.#mode}`);
    this.#mode = 'bytes';
    const source: UnderlyingDefaultSource<Uint8Array> = {
      pull: async (controller) => {
        const chunk = await this.#nextChunk();
        if (chunk) controller.enqueue(chunk);
        else if (controller.desiredSize !== null) controller.close();
      },
      cancel: () => {
        this.#chunks.take();
        this.close();
        this.control.stop();
      },
    };
    return new ReadableStream(source, { highWaterMark: 0 });
  }

  async #nextLine(): Promise<string | null> {
    if (this.#mode === 'bytes') throw invalid('this stream is already being read as bytes');
    this.#mode = 'lines';
    if (++this.#linesRead % LINES_PER_TASK === 0) await new Promise<void>((resolve) => this.control.soon(resolve));
    while (this.#lines.length === 0) {
      const chunk = await this.#nextChunk();
      const parts = this.#decode(chunk).split('\n');
      parts[0] = this.#partial + parts[0];
      this.#partial = parts.pop() as string;
      this.#lines = parts.map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line)).reverse();
      if (this.#partial.length > this.limit) this.#overflow();
      if (chunk) continue;
      const last = this.#partial;
      this.#partial = '';
      return last === '' ? null : last;
    }
    return this.#lines.pop() as string;
  }

  async #nextChunk(): Promise<Uint8Array | undefined> {
    while (this.#chunks.bytes === 0 && !this.#end) {
      this.control.waiting(this.#received);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    const chunk = this.#chunks.shift();
    if (!chunk && this.#end?.error) throw this.#end.error;
    if (!chunk) return undefined;
    if (chunk.length > this.#grantedEarly) this.control.grant(chunk.length - this.#grantedEarly);
    this.#grantedEarly = Math.max(0, this.#grantedEarly - chunk.length);
    return chunk;
  }

  #overflow(): void {
    const error = limitError('outputBytes', this.limit);
    this.close(error);
    this.control.overflowed(error);
  }
}
