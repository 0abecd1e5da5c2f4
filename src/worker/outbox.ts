import { copyBytes } from '../base/bytes.ts';
import type { Journal } from '../fs/journal.ts';
import { type HostEvent, type OutputFd, TRANSFER_FROM_BYTES } from '../protocol/slot.ts';

const OBJECT_BYTES = 256;
const GATHER_BYTES = 64 * 1024;

/** Small writes gather here. Only the outbox that is running uses it, and it is emptied before that changes. */
const gathered = new Uint8Array(GATHER_BYTES);
let gatherer: Outbox | undefined;

/** A reply that has bytes which nothing else refers to. They can be marked only as it is sent. */
export class Moving<T> {
  constructor(
    /** A function gives the reply as it is sent. */
    readonly reply: T | (() => T),
    readonly bytes: readonly Uint8Array[],
  ) {}
}

/** The events that one sandbox has yet to send, in order. */
export class Outbox {
  /** Roughly what its messages have weighed, since this was last reset. */
  sentBytes = 0;
  #events: HostEvent[] = [];
  #transfer: Transferable[] = [];
  #run = { job: 0, stream: 1 as OutputFd, length: 0 };

  get empty(): boolean {
    return this.#events.length === 0 && this.#run.length === 0;
  }

  add(event: HostEvent): void {
    this.#endRun();
    this.#events.push(event);
  }

  /** Joins writes that follow one another on the same stream. */
  addOutput(job: number, stream: OutputFd, source: Uint8Array, at: number, count: number): void {
    const run = this.#run;
    if (gatherer && gatherer !== this) gatherer.#endRun();
    if (run.job !== job || run.stream !== stream || run.length + count > GATHER_BYTES) this.#endRun();
    if (count >= GATHER_BYTES) {
      this.#events.push(['job', job, 'output', stream, this.handOver(source.slice(at, at + count))]);
      return;
    }
    gatherer = this;
    copyBytes(source, at, gathered, run.length, count);
    run.job = job;
    run.stream = stream;
    run.length += count;
  }

  /** Marks bytes that nothing else refers to, so that they move without a copy. */
  handOver(bytes: Uint8Array): Uint8Array {
    this.sentBytes += bytes.length + OBJECT_BYTES;
    if (bytes.length >= TRANSFER_FROM_BYTES) this.#transfer.push(bytes.buffer as ArrayBuffer);
    return bytes;
  }

  move(port: MessagePort): void {
    this.#transfer.push(port);
  }

  unwrap(reply: unknown): unknown {
    if (!(reply instanceof Moving)) return reply;
    for (const bytes of reply.bytes) this.handOver(bytes);
    return typeof reply.reply === 'function' ? reply.reply() : reply.reply;
  }

  take(journal?: Journal): [events: HostEvent[], transfer: Transferable[]] {
    this.#endRun();
    for (const bytes of journal?.contents ?? []) this.handOver(bytes);
    this.sentBytes += OBJECT_BYTES * (journal?.changed.length ?? 0);
    const taken: [HostEvent[], Transferable[]] = [this.#events, this.#transfer];
    this.#events = [];
    this.#transfer = [];
    return taken;
  }

  #endRun(): void {
    const run = this.#run;
    if (run.length === 0) return;
    this.#events.push(['job', run.job, 'output', run.stream, this.handOver(gathered.slice(0, run.length))]);
    run.length = 0;
    gatherer = undefined;
  }
}
