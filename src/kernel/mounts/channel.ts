import { type ByteString, concatBytes } from '../../base/bytes.ts';
import { EIO, ENOSPC, type Errno } from '../../base/errno.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Clock } from '../clock.ts';
import type { Caller } from '../files/open-file.ts';
import type { KernelLimits, MemoryAccount } from '../limits.ts';
import type { Locks } from '../locks.ts';
import type { Timers } from '../timers.ts';
import { CHANGES, type MountAnswers, type MountBatch, type MountOperation, type MountOperations } from './messages.ts';

/** A running script notices the host's changes within this time. */
const EPOCH_MS = 1000;
const MAX_UNWRITTEN_BYTES = 8 * 1024 * 1024;
const BYTES_PER_REQUEST = 128;

export type Answer<Name extends MountOperation> = ReturnType<MountOperations[Name]> | Errno;

/** All that mounts use of their kernel. */
export interface MountServices {
  readonly volume: Volume;
  readonly memory: MemoryAccount;
  readonly limits: KernelLimits;
  readonly locks: Locks;
  readonly clock: Clock;
  readonly timers: Timers;
  readonly lastSeenTime: number;
  readonly deterministic: boolean;
  readonly host: { workArrived(): void };
}

export interface Request {
  readonly mount: ByteString;
  readonly operation: MountOperation;
  readonly args: unknown[];
  readonly done: ((answer: never) => void) | undefined;
  author?: object;
  /** For a write: its bytes, to which those that follow are added until it is sent. */
  parts?: Uint8Array[];
  weight: number;
}

/**
 * The kernel's line to the host's side of its mounts. Requests go in order, in batches. A program waits for all but its
 * writes, and when the host refuses one of those, the job that made it can change and destroy nothing more.
 */
export class Channel {
  /** Called just before a batch is taken, and before a name changes. */
  beforeSending = (): void => {};
  /** Whether it has said so since the last call began. */
  hostIsFull = false;
  #queued: Request[] = [];
  readonly #sent: Request[][] = [];
  #isAwaited = false;
  #unwritten = 0;
  #batchEnded: (() => void)[] = [];
  readonly #stopped = new Map<object, Errno>();
  /** A name is changing on the host, so no path can be trusted. */
  #isRenaming = false;
  #isNew = true;
  #nextKey = 1;
  #epoch = 0;
  #epochStart = 0;

  constructor(readonly kernel: MountServices) {}

  /** What the host has said is trusted for one epoch. */
  get epoch(): number {
    if (this.kernel.lastSeenTime - this.#epochStart > EPOCH_MS) this.expire();
    return this.#epoch;
  }

  expire(): void {
    this.#epoch++;
    this.#epochStart = this.kernel.lastSeenTime;
  }

  /** A call that has had to wait makes do with the epoch in which it began, so that it always gets further. */
  horizon(caller: Caller): number {
    return caller.call?.mountEpoch ?? this.epoch;
  }

  /** Whether the host has a request to get or to answer. */
  get isBusy(): boolean {
    return this.#queued.length + this.#sent.length > 0;
  }

  get isRenaming(): boolean {
    return this.#isRenaming;
  }

  /** The latest request, if it has not been sent. */
  get last(): Request | undefined {
    return this.#queued.at(-1);
  }

  withdrawLast(): void {
    this.#queued.pop();
  }

  send<Name extends MountOperation>(
    mount: ByteString,
    operation: Name,
    args: Parameters<MountOperations[Name]>,
    done?: (answer: Answer<Name>) => void,
    caller?: Caller,
  ): Request {
    if (this.#isNew) {
      this.#isNew = false;
      // An earlier kernel may have been lost before it heard of a refusal.
      this.send(mount, 'resume', []);
    }
    const request = { mount, operation, args, done, author: caller?.author, weight: 0 };
    this.#queued.push(request);
    if (caller) this.weigh(request, 0);
    this.kernel.host.workArrived();
    return request;
  }

  weigh(request: Request, bytes: number): void {
    request.weight += bytes + BYTES_PER_REQUEST;
    this.#unwritten += bytes + BYTES_PER_REQUEST;
  }

  /** The call is made again once `finish` has been called. Those with one key share the work. */
  await(caller: Caller, key: string, start: (finish: (failure: Errno | 0) => void, epoch: number) => void): Errno {
    if (this.#isRenaming) return this.awaitBatch(caller);
    const { epoch } = this;
    caller.continuedCall().mountEpoch ??= epoch;
    this.#isAwaited = true;
    return caller.needs(key, (finish) => start(finish, epoch));
  }

  /** There must be a request that has not been answered. */
  awaitBatch(caller: Caller): Errno {
    this.#isAwaited = true;
    return caller.needs('a batch', (finish) => this.#batchEnded.push(() => finish(0)));
  }

  /** For what must not be done again when the call is. `outcomeFor` then gives what `finish` was given. */
  once(
    caller: Caller,
    changesNames: boolean,
    start: (finish: (outcome: Errno | 0) => void, epoch: number) => void,
  ): Errno {
    const call = caller.continuedCall();
    const key = `once ${this.#nextKey++}`;
    return this.await(caller, key, (finish, epoch) => {
      if (changesNames) this.beforeSending();
      call.mountOutcome = key;
      this.#isRenaming = changesNames;
      start((outcome) => {
        if (changesNames) this.#isRenaming = false;
        call.mountOutcome = outcome;
        finish(0);
      }, epoch);
    });
  }

  outcomeFor(caller: Caller): Errno | 0 | undefined {
    const { call } = caller;
    const outcome = call?.mountOutcome;
    if (typeof outcome === 'string') return caller.needs(outcome, () => {});
    if (call) call.mountOutcome = undefined;
    return outcome;
  }

  /** Zero if the caller may ask for a change now. */
  mayChange(caller: Caller): Errno | 0 {
    const refusal = this.#stopped.size > 0 ? this.#stopped.get(caller.author) : undefined;
    return refusal ?? (this.#unwritten > MAX_UNWRITTEN_BYTES ? this.awaitBatch(caller) : 0);
  }

  /** Zero if the host has taken all that was written, so that the caller may remove what it was copied from. */
  mayDestroy(caller: Caller): Errno | 0 {
    return this.mayChange(caller) || (this.#unwritten > 0 ? this.awaitBatch(caller) : 0);
  }

  /** Lets those work again whose call has ended. */
  resume(isUnderWay: (author: object) => boolean): void {
    this.hostIsFull = false;
    for (const author of this.#stopped.keys()) if (!isUnderWay(author)) this.#stopped.delete(author);
  }

  /** While the host is at work, writes gather here, unless a result or an answer depends on them. */
  takeBatch(urgent: boolean): MountBatch | undefined {
    if (!urgent && !this.#isAwaited && this.#sent.length > 0) return undefined;
    if (urgent || this.#queued.length > 0) this.beforeSending();
    const requests = this.#queued;
    this.#isAwaited = false;
    if (requests.length === 0) return undefined;
    this.#queued = [];
    this.#sent.push(requests);
    return requests.map(({ mount, operation, args, parts }) => [
      mount,
      operation,
      parts ? args.with(2, concatBytes(parts)) : args,
    ]);
  }

  /** Answers the oldest batch. */
  answer({ answers, refusedFrom = Infinity }: MountAnswers): void {
    const requests = this.#sent.shift() ?? [];
    for (const [at, { operation, author, weight, done }] of requests.entries()) {
      this.#unwritten -= weight;
      this.hostIsFull ||= answers[at] === ENOSPC;
      if (at >= refusedFrom && author && CHANGES.has(operation) && !this.#stopped.has(author))
        this.#stopped.set(author, answers[at] as Errno);
      done?.(answers[at] as never);
    }
    if (refusedFrom < Infinity) this.#afterRefusal(requests[0].mount);
    for (const callback of this.#batchEnded.splice(0)) callback();
  }

  /** What has been asked meanwhile is dropped too, as `resume` comes after it. */
  #afterRefusal(mount: ByteString): void {
    for (const { author } of [...this.#sent.flat(), ...this.#queued])
      if (author && !this.#stopped.has(author)) this.#stopped.set(author, EIO);
    this.expire();
    this.send(mount, 'resume', []);
  }
}
